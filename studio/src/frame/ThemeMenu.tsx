import { Contrast, Monitor, Moon, Sun } from "lucide-preact";
import { useState } from "preact/hooks";
import { stored } from "../stored";
import { Menu } from "../ui";

const THEMES = [
  { value: null, label: "System", icon: Monitor },
  { value: "light", label: "Light", icon: Sun },
  { value: "dark", label: "Dark", icon: Moon },
];

const theme = stored("theme");

export function applyTheme(): void {
  document.documentElement.dataset.theme = theme.get() ?? "system";
}

export function ThemeMenu() {
  const [chosen, setChosen] = useState(theme.get());
  const items = THEMES.map(({ value, ...item }) => ({
    ...item,
    checked: value === chosen,
    onSelect() {
      theme.set(value);
      setChosen(value);
      applyTheme();
    },
  }));
  return <Menu label="Theme" icon={Contrast} items={items} />;
}

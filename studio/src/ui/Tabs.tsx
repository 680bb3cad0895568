import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { arrowTo } from "./arrows";
import { classes } from "./classes";

interface TabsProps<V extends string> {
  label: string;
  tabs: readonly { value: V; label: ComponentChildren; icon?: LucideIcon }[];
  value: V;
  onValue: (value: V) => void;
  class?: string;
}

/** The row of tabs. The caller shows the chosen one's content, with role="tabpanel". */
export function Tabs<V extends string>({ label, tabs, value, onValue, class: more }: TabsProps<V>) {
  return (
    <div
      class={classes("tabs", more)}
      role="tablist"
      aria-label={label}
      onKeyDown={(event) =>
        arrowTo(event, [...event.currentTarget.querySelectorAll("button")], "ArrowLeft", "ArrowRight")?.click()
      }
    >
      {tabs.map(({ icon: Icon, ...tab }) => (
        <button
          key={tab.value}
          type="button"
          role="tab"
          class="tab"
          aria-selected={tab.value === value}
          tabIndex={tab.value === value ? 0 : -1}
          onClick={() => onValue(tab.value)}
        >
          {Icon && <Icon />}
          {tab.label}
        </button>
      ))}
    </div>
  );
}

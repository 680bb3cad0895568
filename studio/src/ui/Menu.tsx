import { Check, Ellipsis, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { arrowTo } from "./arrows";
import { Button, type ButtonProps, IconButton } from "./Button";

interface MenuItem {
  label: string;
  onSelect: () => void;
  icon?: LucideIcon;
  checked?: boolean;
  disabled?: boolean;
}

type MenuProps = Pick<ButtonProps, "icon" | "small" | "variant" | "disabled"> & {
  label: string;
  items: MenuItem[];
  /** The button's text. With none, the button is an icon. */
  children?: ComponentChildren;
};

const GAP = 6;
const choices = (menu: HTMLElement) => [...menu.querySelectorAll<HTMLElement>("button:enabled")];

function place(menu: HTMLElement, button: DOMRect): void {
  const { offsetWidth: width, offsetHeight: height } = menu;
  const fitsBelow = button.bottom + height + 2 * GAP < innerHeight;
  menu.style.top = `${fitsBelow ? button.bottom + GAP : Math.max(GAP, button.top - height - GAP)}px`;
  menu.style.left = `${Math.max(GAP, button.right - width)}px`;
}

/** A button that opens a list of actions. */
export function Menu({ label, items, children, icon, ...look }: MenuProps) {
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const close = () => menu.current?.hidePopover();

  // The browser would show it only after this handler, too late to measure it before it is drawn.
  function toggle(event: MouseEvent) {
    event.preventDefault();
    if (!menu.current?.togglePopover()) return;
    place(menu.current, (event.currentTarget as HTMLElement).getBoundingClientRect());
    choices(menu.current)[0]?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Tab") close();
    else if (menu.current) arrowTo(event, choices(menu.current), "ArrowUp", "ArrowDown");
  }

  const button = {
    ...look,
    popovertarget: id,
    "aria-haspopup": "menu",
    "aria-expanded": open,
    onClick: toggle,
  } as const;
  return (
    <>
      {children ? (
        <Button icon={icon} {...button}>
          {children}
        </Button>
      ) : (
        <IconButton icon={icon ?? Ellipsis} label={label} {...button} />
      )}
      <div
        ref={menu}
        id={id}
        class="menu"
        popover="auto"
        role="menu"
        aria-label={label}
        onKeyDown={onKeyDown}
        onToggle={(event) => setOpen(event.newState === "open")}
      >
        {items.map((item) => (
          <Item key={item.label} {...item} close={close} />
        ))}
      </div>
    </>
  );
}

function Item({ label, onSelect, icon: Icon, checked, disabled, close }: MenuItem & { close: () => void }) {
  const select = () => {
    close();
    onSelect();
  };
  return (
    <button
      type="button"
      class="menu-item row"
      role={checked === undefined ? "menuitem" : "menuitemradio"}
      aria-checked={checked}
      tabIndex={-1}
      disabled={disabled}
      onClick={select}
    >
      {Icon && <Icon />}
      <span class="grow truncate">{label}</span>
      {checked && <Check />}
    </button>
  );
}

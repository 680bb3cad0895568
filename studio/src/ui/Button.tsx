import { LoaderCircle, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, ComponentProps } from "preact";
import { classes } from "./classes";

interface Look {
  variant?: "primary" | "secondary" | "ghost" | "danger";
  small?: boolean;
  icon?: LucideIcon;
  class?: string;
}

export type ButtonProps = Look & Omit<ComponentProps<"button">, keyof Look> & { busy?: boolean };

const look = ({ variant = "secondary", small, class: more }: Look) =>
  classes("button", `button-${variant}`, small && "button-small", more);

export function Button({ variant, small, icon: Icon, busy, class: more, disabled, children, ...rest }: ButtonProps) {
  return (
    <button type="button" class={look({ variant, small, class: more })} disabled={busy || disabled} {...rest}>
      {busy ? <LoaderCircle class="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

/** `label` is its tooltip, and what a screen reader says. */
export function IconButton({ label, class: more, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button variant="ghost" class={classes("button-icon", more)} aria-label={label} title={label} {...rest} />;
}

export function LinkButton({
  href,
  icon: Icon,
  children,
  ...rest
}: Look & { href: string; children: ComponentChildren }) {
  return (
    <a class={look(rest)} href={href}>
      {Icon && <Icon />}
      {children}
    </a>
  );
}

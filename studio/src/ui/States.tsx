import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Tone } from "./Badge";
import { Button } from "./Button";
import { messageOf } from "./format";
import { Sentence } from "./Sentence";

export const TONE_ICONS: Record<Tone, LucideIcon> = {
  neutral: Info,
  accent: Info,
  info: Info,
  ok: CircleCheck,
  warn: TriangleAlert,
  danger: CircleAlert,
};

interface EmptyStateProps {
  title: string;
  icon?: LucideIcon;
  tone?: Tone;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** Says why there is nothing here, and what to do next. */
export function EmptyState({ title, icon: Icon, tone = "neutral", actions, children }: EmptyStateProps) {
  return (
    <div class={`state tone-${tone}`} role={tone === "danger" ? "alert" : undefined}>
      {Icon && (
        <span class="state-icon">
          <Icon />
        </span>
      )}
      <p class="state-title">{title}</p>
      {children && <div class="state-text">{children}</div>}
      {actions && <div class="state-actions row">{actions}</div>}
    </div>
  );
}

interface ErrorStateProps {
  error: unknown;
  title?: string;
  onRetry?: () => void;
  actions?: ComponentChildren;
}

export function ErrorState({ error, title = "That did not load", onRetry, actions }: ErrorStateProps) {
  const offered = (onRetry || actions) && (
    <>
      {onRetry && <Button onClick={onRetry}>Try again</Button>}
      {actions}
    </>
  );
  return (
    <EmptyState title={title} icon={CircleAlert} tone="danger" actions={offered}>
      <Sentence text={messageOf(error)} />
    </EmptyState>
  );
}

export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div class="loading" role="status" aria-label={label}>
      <LoaderCircle class="spin" />
    </div>
  );
}

/** A remark within a page. */
export function Notice({
  tone = "info",
  icon,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  children: ComponentChildren;
}) {
  const Icon = icon ?? TONE_ICONS[tone];
  return (
    <div class={`notice tone-${tone}`} role={tone === "danger" ? "alert" : undefined}>
      <Icon />
      <div class="grow">{children}</div>
    </div>
  );
}

/** Why an action failed, if it did. */
export function Failure({ error, children }: { error: unknown; children?: ComponentChildren }) {
  if (error === undefined) return null;
  return (
    <Notice tone="danger">
      <Sentence text={messageOf(error)} />
      {children}
    </Notice>
  );
}

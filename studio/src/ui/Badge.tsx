import {
  Check,
  CircleX,
  FlaskConical,
  GitBranch,
  Hand,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Reason, Status } from "../types";

export type Tone = "neutral" | "accent" | "ok" | "warn" | "danger" | "info";

interface BadgeProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children: ComponentChildren;
}

export function Badge({ tone = "neutral", icon: Icon, title, children }: BadgeProps) {
  return (
    <span class={`badge tone-${tone}`} title={title}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

const CUT_SHORT: Partial<Record<Reason, string>> = {
  max_turns: "turn limit",
  budget: "out of budget",
  stalled: "stalled",
  dead_end: "dead end",
  cancelled: "cancelled",
  error: "error",
};

/** In a word or two, why a chat stopped before its work was done. Undefined if it did not. */
export const cutShort = (reason?: Reason | null) => (reason ? CUT_SHORT[reason] : undefined);

export function StatusBadge({ status, reason }: { status: Status; reason?: Reason | null }) {
  if (status === "running")
    return (
      <Badge tone="accent">
        <LoaderCircle class="spin" />
        Running
      </Badge>
    );
  if (status === "waiting")
    return (
      <Badge tone="info" icon={Hand}>
        Waiting for you
      </Badge>
    );
  if (status === "failed")
    return (
      <Badge tone="danger" icon={CircleX}>
        Failed
      </Badge>
    );
  const why = cutShort(reason);
  if (why)
    return (
      <Badge tone="warn" icon={TriangleAlert}>
        Incomplete: {why}
      </Badge>
    );
  return (
    <Badge tone="ok" icon={Check}>
      Complete
    </Badge>
  );
}

export function DryRunBadge() {
  return (
    <Badge icon={FlaskConical} title="No model is asked, and none of the team's code runs">
      Dry run
    </Badge>
  );
}

export function ForkBadge() {
  return (
    <Badge icon={GitBranch} title="Branched from another chat">
      Fork
    </Badge>
  );
}

// A plan, and how far it has come. It follows src/moot/core/log/plan.py.

import { TRANSFER } from "../../names";
import type { Listed, Turn } from "./entries";
import type { Planned, PlanStep, Reviewed } from "./events";

export interface Plan extends Listed {
  kind: "plan";
  planned: Planned;
  /** The latest turn of each step that has begun, by the step's id, with the variables as that turn found them. */
  taken: Map<string, { turn: Turn; found: Map<string, { value: unknown }> }>;
  reviewed?: Reviewed;
  /** A person has written since. */
  outdated?: boolean;
  replaced?: boolean;
}

export type StepState = "pending" | "running" | "done" | "failed";

export function stateOf({ taken }: Plan, { id }: PlanStep): StepState {
  const { turn, found } = taken.get(id) ?? {};
  if (!turn || turn.abandoned) return "pending";
  if (!turn.said) return "running";
  const { text, handoff, data, error, truncated, code_failed } = turn.said;
  const isNew = ([name, value]: [string, unknown]) => JSON.stringify(value) !== JSON.stringify(found?.get(name)?.value);
  const acted = turn.steps.some((step) =>
    step.kind === "call"
      ? step.result && !step.result.error && !step.call.name.startsWith(TRANSFER)
      : step.kind === "set" && Object.entries(step.values).some(isNew),
  );
  if (!(text || handoff || acted || data !== undefined) || error || truncated || code_failed) return "failed";
  // A step that is handed on, or that has asked the user, goes on in the turn that follows.
  const goesOn = handoff ? handoff !== "end" : turn.said.speaker === "user" && turn.choosing.chosen?.by === "handoff";
  return goesOn ? "running" : "done";
}

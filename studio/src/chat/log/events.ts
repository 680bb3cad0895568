// The events of src/moot/core/log/events.py as they travel: a field at its default is left out.

import type { Attachment, Queued, Reason, Usage } from "../../types";

export interface ToolCall {
  id: string;
  name: string;
  arguments?: string;
}

export type Variables = Record<string, unknown>;

export interface Started {
  type: "started";
  id: string;
  team: string;
  at: number;
  members?: string[];
  variables?: Variables;
  forked_from?: [string, number];
  dry_run?: boolean;
  model?: string;
  owner?: string;
}

export type By =
  | "first"
  | "handoff"
  | "rule"
  | "mention"
  | "only"
  | "auto"
  | "learned"
  | "round_robin"
  | "random"
  | "manual"
  | "function"
  | "stall"
  | "otherwise"
  | "resumed"
  | "graph"
  | "plan";

export interface Chosen {
  type: "chosen";
  turn: number;
  speaker: string;
  by: By;
  why: string;
  candidates?: string[];
  excluded?: Record<string, string>;
  passed?: string[];
  raw?: string[];
  retries?: number;
  fallback?: boolean;
  cue?: string;
  group?: number;
  item?: unknown;
  among?: string[];
  sees?: string[];
  step?: string;
}

export interface PlanStep {
  id: string;
  member: string;
  cue: string;
  needs?: string[];
}

export interface Planned {
  type: "planned";
  steps: PlanStep[];
  why: string;
  known?: string;
  review?: boolean;
  raw?: string[];
  stall?: string;
}

export interface Reviewed {
  type: "reviewed";
  approved: boolean;
  why?: string;
  by?: string;
  at?: number;
}

/** A person's word on a tool call. The first release logged only the `call_id`. */
export interface Decided {
  type: "approved" | "refused";
  call_id: string;
  by?: string;
  role?: string;
  at?: number;
  /** If the person changed any. */
  arguments?: string;
  why?: string;
}

export interface Summarized {
  type: "summarized";
  member: string | null;
  before: number;
  text: string;
}

export interface Grouped {
  type: "grouped";
  group: number;
  size: number;
  wait?: number;
  timeout?: number;
  vote?: string;
  early?: boolean;
}

export interface Voted {
  type: "voted";
  group: number;
  variable: string;
  tally: Record<string, number>;
  winner?: string;
}

export interface Said {
  type: "said";
  turn: number;
  speaker: string;
  text: string;
  handoff?: string;
  answer?: boolean | string;
  idle?: boolean;
  unprompted?: boolean;
  data?: unknown;
  error?: string;
  at?: number;
  truncated?: boolean;
  cause?: string;
  trimmed?: boolean;
  vote?: string;
  code_failed?: boolean;
  files?: Attachment[];
}

export interface ModelCalled {
  type: "model_called";
  member: string | null;
  model: string;
  usage: Usage;
  seconds: number;
  error?: string;
  wasted?: boolean;
  via?: string;
}

export interface Drafted {
  type: "drafted";
  text: string;
  tool_calls?: ToolCall[];
  truncated?: boolean;
  dropped?: string;
}

export interface ToolFinished {
  type: "tool_finished";
  call_id: string;
  result: string;
  error?: boolean;
  handoff?: string;
  seconds?: number;
  files?: Attachment[];
  /** The part that models are given, if the result is too long for them. */
  shown?: string;
}

export interface Waiting {
  type: "waiting";
  on: string;
  need: "reply" | "pick" | "approval" | "outcome";
  why: string;
  candidates?: string[];
  member?: string;
  call?: ToolCall;
  id?: number;
  inner?: number;
  remote?: boolean;
  earlier?: number[];
  turn_id?: number;
}

/** The server adds the verdict. */
export interface Stopped {
  type: "stopped";
  reason: Reason;
  detail: string;
  member?: string;
  complete: boolean;
  answer: string | null;
}

/** `turn_id` names the turn that an event belongs to, where several can be open. */
export type ChatEvent = { turn_id?: number } & (
  | Started
  | Chosen
  | Planned
  | Reviewed
  | Decided
  | Summarized
  | Grouped
  | Voted
  | Said
  | ModelCalled
  | Drafted
  | ToolFinished
  | Waiting
  | Stopped
  | { type: "passed"; why: string }
  | { type: "misread"; raw: string; problem: string }
  | { type: "sent_back"; why: string }
  | { type: "doubted"; question: string }
  | { type: "clarified"; text: string; stop_word?: string; handoff?: string; vote?: string }
  | ({ type: "queued" } & Queued)
  | { type: "delegated"; chat: string; since?: number; via?: string }
  | { type: "finished"; said?: Said; why?: string }
  | { type: "halted"; reason: Reason; detail: string }
  | { type: "clashed"; variable: string }
  | { type: "skipped"; member: string; why: string }
  | { type: "joined" | "left"; member: string; by: string; instructions?: string }
  | { type: "checked"; unevaluated?: string[] }
  | { type: "tool_started"; call: ToolCall }
  | { type: "tool_withheld"; call_id: string }
  | { type: "abandoned" | "interrupted"; why: string }
  | { type: "variables_set"; values: Variables; by: string }
  | { type: "cleared"; member: string | null; before: number }
  | { type: "trimmed"; member: string | null; before: number; clip?: number }
  | { type: "elapsed"; seconds: number }
  | { type: "token"; turn: number; text: string }
  | { type: "inner"; chat: string }
  | { type: "relayed"; input: { text?: string } }
  | { type: "dispatched" | "discard" | "resumed" | "paused" | "result" }
);

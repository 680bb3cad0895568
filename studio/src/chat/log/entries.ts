// What a transcript lists: turns and endings, each with the decision that led to it.

import type {
  ChatEvent,
  Chosen,
  Drafted,
  ModelCalled,
  Said,
  Stopped,
  ToolCall,
  ToolFinished,
  Variables,
} from "./events";
import { plus, type Spend } from "./spend";

export interface CallStep {
  kind: "call";
  call: ToolCall;
  running?: boolean;
  approved?: boolean;
  result?: ToolFinished;
}

export type Step =
  | CallStep
  | { kind: "text"; text: string; sentBack?: boolean }
  | { kind: "note"; text: string; warning?: boolean }
  | { kind: "set"; by: string; values: Variables };

/** What the manager did between two messages. */
export interface Choosing {
  chosen?: Chosen;
  /** What came before the verdict, in order. */
  trail: { what: "Passed on" | "Asked again" | "Call failed"; why: string }[];
  steps: Step[];
  spend: Spend;
}

export interface Listed {
  index: number;
  number: number;
  choosing: Choosing;
  /** The chat's `version` when this entry last changed, so that the others need not be drawn again. */
  version: number;
}

export interface Turn extends Listed {
  kind: "turn";
  speaker: string;
  steps: Step[];
  writing: string;
  spend: Spend;
  /** The models that failed at the reply being written, and the one that answered last. */
  failed: string[];
  model?: string;
  nested?: boolean;
  said?: Said;
  dropped?: string;
}

export interface Ending extends Listed {
  kind: "ending";
  stop: Stopped;
}

export type Entry = Turn | Ending;

const FAILED = "A call failed: ";

export const warning = (text: string): Step => ({ kind: "note", text, warning: true });

/** What an event does to the turn in progress. */
export function advance(turn: Turn, event: ChatEvent): void {
  switch (event.type) {
    case "token":
      if (event.turn === turn.number) turn.writing += event.text;
      break;
    case "discard":
      turn.writing = "";
      break;
    case "stopped": {
      const last = turn.steps.at(-1);
      if (last?.kind === "note" && event.detail.includes(last.text.replace(FAILED, ""))) turn.steps.pop(); // the ending tells it
      turn.writing = "";
      break;
    }
    case "inner":
      turn.nested = true;
      break;
    case "drafted":
      draft(turn, event);
      break;
    case "sent_back": {
      const last = turn.steps.at(-1);
      if (last?.kind === "text") last.sentBack = true;
      turn.steps.push(warning(`Sent back: ${event.why}`));
      break;
    }
    case "tool_started":
      update(turn, event.call.id, { running: true });
      break;
    case "tool_withheld":
      update(turn, event.call_id, { running: false });
      break;
    case "approved":
      update(turn, event.call_id, { running: false, approved: true });
      break;
    case "tool_finished":
      update(turn, event.call_id, { running: false, result: event });
      break;
    case "abandoned":
      turn.writing = "";
      turn.dropped = event.why;
  }
}

function draft(turn: Turn, reply: Drafted): void {
  if (turn.failed.length && turn.model && !turn.nested) {
    const how = turn.failed.includes(turn.model) ? "on a retry" : `by the fallback, ${turn.model}`;
    turn.steps.push({ kind: "note", text: `Answered ${how}.` });
  }
  turn.writing = "";
  turn.failed = [];
  if (reply.text) turn.steps.push({ kind: "text", text: reply.text });
  if (reply.truncated) turn.steps.push(warning("Cut short: it reached a limit before it had finished."));
  for (const call of reply.tool_calls ?? []) turn.steps.push({ kind: "call", call });
}

export function attempt(turn: Turn, call: ModelCalled, spend: Spend): void {
  turn.spend = plus(turn.spend, spend);
  if (call.error === undefined) {
    turn.model = call.model;
  } else {
    turn.failed.push(call.model);
    turn.steps.push(warning(FAILED + call.error));
  }
}

function update(turn: Turn, id: string, change: Partial<CallStep>): void {
  const step = turn.steps.findLast((one) => one.kind === "call" && one.call.id === id);
  if (step) Object.assign(step, change);
}

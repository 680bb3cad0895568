// What happens within a turn: replies, tool calls, changes to variables and mishaps.

import { Braces } from "lucide-preact";
import { Disclosure } from "../../ui";
import type { Step } from "../log/entries";
import { Call } from "./Call";
import { Markdown } from "./Markdown";
import { Note } from "./Note";
import { literal } from "./plainly";

function StepView({ step, live }: { step: Step; live: boolean }) {
  switch (step.kind) {
    case "call":
      return <Call step={step} live={live} />;
    case "note":
      return <Note warning={step.warning}>{step.text}</Note>;
    case "set":
      return Object.entries(step.values).map(([name, value]) => (
        <p class="note">
          <Braces />
          <span class="truncate">
            {step.by} set <code>{name}</code> to <code>{literal(value).slice(0, 200)}</code>
          </span>
        </p>
      ));
    case "text":
      if (!step.sentBack) return <Markdown text={step.text} />;
      return (
        <Disclosure class="call" summary={<span class="grow">A draft that nobody else saw</span>}>
          <div class="call-body">
            <Markdown text={step.text} />
          </div>
        </Disclosure>
      );
  }
}

export function Steps({ steps, live = false }: { steps: Step[]; live?: boolean }) {
  return steps.map((step) => <StepView step={step} live={live} />);
}

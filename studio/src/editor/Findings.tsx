// Mistakes and warnings from `moot check`, wherever they are shown.
import { ChevronDown, CircleCheck } from "lucide-preact";
import { useState } from "preact/hooks";
import { Backticked, classes, Notice, plural, TONE_ICONS } from "../ui";
import { type Finding, worst } from "./context";
import "./findings.css";

export function Notes({ findings }: { findings: Finding[] }) {
  return (
    <>
      {findings.map(({ message, tone }) => (
        <Notice key={message} tone={tone}>
          <Backticked text={message} />
        </Notice>
      ))}
    </>
  );
}

export function Mark({ findings }: { findings: Finding[] }) {
  const tone = worst(findings);
  if (!tone) return null;
  const [Icon, text] = [TONE_ICONS[tone], findings.map((one) => one.message).join("\n")];
  return (
    <span
      class={`mark tone-${tone}`}
      role="img"
      aria-label={`${tone === "danger" ? "Mistake" : "Warning"}: ${text}`}
      title={text}
    >
      <Icon />
    </span>
  );
}

/** The foot of the canvas: a count, which opens into a list. */
export function FindingsBar({ findings, onPick }: { findings: Finding[]; onPick: (finding: Finding) => void }) {
  const [open, setOpen] = useState(true);
  const mistakes = findings.filter((one) => one.tone === "danger").length;
  const counts = [
    mistakes && plural(mistakes, "mistake"),
    findings.length - mistakes && plural(findings.length - mistakes, "warning"),
  ];
  const tone = worst(findings);
  const Icon = tone ? TONE_ICONS[tone] : CircleCheck;
  const count = (
    <span class={`findings-count row tone-${tone ?? "ok"}`} role="status">
      <Icon />
      {counts.filter(Boolean).join(", ") || "No problems found"}
    </span>
  );
  return (
    <section class="findings" aria-label="Problems">
      <div class="findings-head row">
        {count}
        {tone && (
          <button
            type="button"
            class={classes("findings-toggle row", open && "open")}
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          >
            {open ? "Hide" : "Show"}
            <ChevronDown />
          </button>
        )}
      </div>
      {tone && open && (
        <ul class="findings-list plain-list">
          {findings.map((finding, index) => (
            <li key={index}>
              <button type="button" class={`finding tone-${finding.tone}`} onClick={() => onPick(finding)}>
                <span class="grow">
                  <Backticked text={finding.message} />
                </span>
                {finding.line !== null && <span class="muted numeric">line {finding.line}</span>}
              </button>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

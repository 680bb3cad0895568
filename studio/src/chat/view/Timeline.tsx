// Where the time and the money went: a lane for the manager, apart from one for each member.

import { useMemo, useState } from "preact/hooks";
import { Button, classes, count, duration, memberStyle, plural } from "../../ui";
import type { Entry } from "../log/entries";
import { Chat } from "../log/fold";
import { NOTHING, type Spend } from "../log/spend";
import { cost } from "./wording";
import "./timeline.css";

const WIDTH = 1000;
const MEASURES = {
  Time: { size: (spend: Spend) => spend.seconds, text: (spend: Spend) => duration(spend.seconds) },
  Cost: { size: (spend: Spend) => spend.usd, text: cost },
  Tokens: { size: (spend: Spend) => spend.tokens, text: (spend: Spend) => count(spend.tokens) },
};
type Measure = keyof typeof MEASURES;

interface Span {
  entry: Entry;
  start: number;
  /** Where the manager's part ends and the speaker's begins. */
  floor: number;
  end: number;
}

/** Lays the entries end to end. If nothing was measured, each turn is as wide as the next. */
function lay(chat: Chat, size: (spend: Spend) => number): Span[] {
  const entries = chat.entries.filter((entry) => entry.choosing.chosen || entry.choosing.spend.calls);
  const sizes = entries.map(
    (entry) => [size(entry.choosing.spend), entry.kind === "turn" ? size(entry.spend) : 0] as const,
  );
  const whole = sizes.reduce((sum, [manager, member]) => sum + manager + member, 0);
  let end = 0;
  return entries.map((entry, index) => {
    const [manager = 0, member = 0] = whole
      ? (sizes[index] ?? []).map((part) => part / whole)
      : [0, 1 / entries.length];
    const start = end;
    end += (manager + member) * WIDTH;
    return { entry, start, floor: start + manager * WIDTH, end };
  });
}

/** What cost nothing still shows, as a tick. */
function bar(from: number, to: number, least: number): string {
  const width = Math.max(to - from - least / 2, least);
  return `M${Math.min(from, WIDTH - width).toFixed(1)} 0h${width.toFixed(1)}v1h-${width.toFixed(1)}z`;
}

function lanes(spans: Span[]): Map<string | null, string> {
  const paths = new Map<string | null, string>([[null, ""]]);
  const least = Math.min(10, WIDTH / spans.length / 4);
  const add = (lane: string | null, path: string) => paths.set(lane, (paths.get(lane) ?? "") + path);
  for (const { entry, start, floor, end } of spans) {
    add(null, bar(start, floor, least));
    if (entry.kind === "turn") add(entry.speaker, bar(floor, end, least));
  }
  return paths;
}

function describe({ entry }: Span, text: (spend: Spend) => string): string {
  const manager = entry.choosing.spend.calls ? `manager ${text(entry.choosing.spend)}` : "no call by the manager";
  return entry.kind === "turn"
    ? `Turn ${entry.number}: ${manager}, ${entry.speaker} ${text(entry.spend)}`
    : `The ending: ${manager}`;
}

function share(chat: Chat, measure: Measure): string {
  const { size } = MEASURES[measure];
  const decisions = chat.entries.filter((entry) => entry.choosing.chosen);
  const free = decisions.filter((entry) => !entry.choosing.spend.calls).length;
  const saved = `${count(free)} of ${plural(decisions.length, "decision")} needed no model call.`;
  if (measure === "Cost" && chat.total.unpriced) return `Calls with no known price are left out. ${saved}`;
  if (!size(chat.manager)) return saved;
  const percent = Math.round((100 * size(chat.manager)) / size(chat.total)) || "under 1";
  return `The manager took ${percent}% of the ${measure.toLowerCase()}. ${saved}`;
}

interface CursorProps {
  spans: Span[];
  at: number | null;
  text: string | undefined;
  onMove: (at: number | null) => void;
  onJump: (index: number) => void;
}

/** Points at one turn, by pointer or by arrow keys, and goes to it. */
function Cursor({ spans, at, text, onMove, onJump }: CursorProps) {
  const span = at === null ? undefined : spans[at];
  const last = spans.length - 1;
  const go = (to: number) => spans[to] && onJump(spans[to].entry.index);
  function under(event: MouseEvent): number {
    const { left, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    const found = spans.findIndex((one) => one.end >= ((event.clientX - left) / width) * WIDTH);
    return found < 0 ? last : found;
  }
  function onKeyDown(event: KeyboardEvent) {
    const now = at ?? 0;
    const to = { ArrowLeft: now - 1, ArrowRight: now + 1, PageDown: now - 10, PageUp: now + 10, Home: 0, End: last }[
      event.key
    ];
    if (to !== undefined) onMove(Math.max(0, Math.min(last, to)));
    else if (event.key === "Enter") go(now);
    else return;
    event.preventDefault();
  }
  return (
    <div
      class="timeline-cursor"
      role="slider"
      tabIndex={0}
      aria-label="Turn. Enter goes to it."
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={at ?? 0}
      aria-valuetext={text}
      onPointerMove={(event) => onMove(under(event))}
      onPointerLeave={() => onMove(null)}
      onFocus={() => onMove(at ?? 0)}
      onBlur={() => onMove(null)}
      onClick={(event) => go(under(event))}
      onKeyDown={onKeyDown}
    >
      {span && <span style={{ left: `${span.start / 10}%`, width: `${(span.end - span.start) / 10}%` }} />}
    </div>
  );
}

export function Timeline({ chat, onJump }: { chat: Chat; onJump: (index: number) => void }) {
  const [measure, setMeasure] = useState<Measure>("Time");
  const [at, setAt] = useState<number | null>(null);
  const { size, text } = MEASURES[measure];
  const [spans, paths, summary] = useMemo(() => {
    const laid = lay(chat, size);
    return [laid, lanes(laid), share(chat, measure)] as const;
  }, [chat, chat.logged, measure]);
  const pointed = at === null || !spans[at] ? undefined : describe(spans[at], text);
  const names = [...new Set([...paths.keys(), ...chat.members.keys()])];
  return (
    <section class="panel" aria-label="Timeline">
      <div class="row">
        <h2 class="eyebrow grow">Timeline</h2>
        <div class="row measures" role="group" aria-label="Measure">
          {(Object.keys(MEASURES) as Measure[]).map((name) => (
            <Button small variant="ghost" aria-pressed={name === measure} onClick={() => setMeasure(name)}>
              {name}
            </Button>
          ))}
        </div>
      </div>
      {spans.length ? (
        <>
          <div class="timeline">
            {names.map((name) => (
              <div
                class={classes("lane", name === null ? "lane-manager" : "member")}
                style={memberStyle(name ?? "", chat.roster)}
              >
                <bdi class="truncate">{name ?? "Manager"}</bdi>
                <span class="numeric">{text(name === null ? chat.manager : (chat.members.get(name) ?? NOTHING))}</span>
                <svg viewBox={`0 0 ${WIDTH} 1`} preserveAspectRatio="none" aria-hidden="true">
                  <path d={paths.get(name)} />
                </svg>
              </div>
            ))}
            <Cursor spans={spans} at={at} text={pointed} onMove={setAt} onJump={onJump} />
          </div>
          <p class="timeline-caption">{pointed ?? summary}</p>
        </>
      ) : (
        <p class="muted small">Nobody has been chosen yet.</p>
      )}
    </section>
  );
}

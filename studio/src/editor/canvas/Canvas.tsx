import { Maximize, Minus, Plus } from "lucide-preact";
import { useId, useMemo, useRef, useState } from "preact/hooks";
import { classes, IconButton } from "../../ui";
import { type Finding, useEditor, within, worst } from "../context";
import { END, START, USER } from "../file/team";
import type { Table } from "../file/values";
import { Mark } from "../Findings";
import { spoken } from "../wording";
import { at, type Box, type Point, type Route } from "./geometry";
import { type Graph, HUB, type Link, linksTaken, type Reason, touches, type Way } from "./graph";
import { arrange } from "./layout";
import { Node } from "./Node";
import { useRoom, useViewport } from "./useViewport";
import "./canvas.css";

export interface Floor {
  speaker: string;
  previous: string | null;
}

interface Drag {
  from: string;
  at: Point;
  over?: string;
}

const DRAG_FROM = 6;
// The direction of the layout is chosen for a rounded size, so that it does not flip as panels come and go.
const ROOM_STEP = 160;
const LEGEND: [Way[], string][] = [
  [["rule", "first", "stop"], "Rule"],
  [["handoff"], "Handoff"],
  [["allowed"], "Allowed"],
  [["method", "otherwise"], "Manager’s choice"],
];

export const nameOfEnd = (id: string) => (id === HUB ? "the manager" : spoken(id));
export const linkName = ({ from, to, both }: Pick<Link, "from" | "to" | "both">) =>
  `${nameOfEnd(from)} ${both ? "and" : "to"} ${nameOfEnd(to)}`;

export function Canvas({ team, graph, floor }: { team: Table; graph: Graph; floor: Floor | null }) {
  const { connect, selection, findings, select, readOnly } = useEditor();
  const ref = useRef<HTMLDivElement>(null);
  const room = useRoom(ref);
  const [width, height] = [room.width, room.height].map(
    (length) => Math.max(1, Math.round(length / ROOM_STEP)) * ROOM_STEP,
  ) as [number, number];
  // Most keystrokes leave the graph as it was.
  const layout = useMemo(() => arrange(graph, { width, height }), [JSON.stringify(graph), width, height]);
  const { view, zoom, fit, reveal, pointAt, handlers } = useViewport(ref, layout, room);
  const [near, setNear] = useState<string | null>(null);
  const [drag, setDrag] = useState<Drag | null>(null);

  function startDrag(from: string, down: PointerEvent) {
    if (down.button) return;
    const listening = new AbortController();
    const dragOf = (event: PointerEvent): Drag | null => {
      if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < DRAG_FROM) return null;
      const point = pointAt(event);
      const under = [...layout.boxes].find(
        ([, box]) => Math.abs(point.x - box.x) < box.width / 2 + 8 && Math.abs(point.y - box.y) < box.height / 2 + 8,
      );
      return { from, at: point, over: under && ![from, START, HUB].includes(under[0]) ? under[0] : undefined };
    };
    const finish = (event: PointerEvent) => {
      listening.abort();
      setDrag(null);
      const over = event.type === "pointerup" && dragOf(event)?.over;
      if (over) connect(from, over);
    };
    addEventListener("pointermove", (event) => setDrag(dragOf(event)), { signal: listening.signal });
    for (const type of ["pointerup", "pointercancel"] as const)
      addEventListener(type, finish, { signal: listening.signal });
  }

  const taken = floor ? linksTaken(graph, floor.previous, floor.speaker) : [];

  const focused = !drag && graph.links.some((link) => touches(link, near)) ? near : null;
  const isSelected = (link: Link) => selection.link?.from === link.from && selection.link.to === link.to;
  const look = (link: Link) =>
    classes(
      `way-${link.way}`,
      link.reasons.every((reason) => reason.idle) && "idle",
      worst(findingsOn(link, findings)),
      isSelected(link) && "selected",
      taken.some(({ id }) => id === link.id) && "taken",
      focused && (touches(link, focused) ? "near" : "faded"),
    );
  const pick = (link: Link) => select({ path: link.reasons[0]!.path, link });
  const legend = LEGEND.filter(([ways]) => graph.links.some((link) => ways.includes(link.way)));

  return (
    <div class="canvas-frame">
      <div
        ref={ref}
        class={classes("canvas", drag && "dragging")}
        role="group"
        aria-label="Who may follow whom"
        tabIndex={0}
        {...handlers}
      >
        <div
          class={classes("canvas-sheet", layout.across ? "across" : "down")}
          style={{ transform: `translate(${view.x}px, ${view.y}px) scale(${view.scale})` }}
        >
          <svg width={layout.width} height={layout.height} aria-hidden="true">
            {layout.routes.map((route) => (
              <Arrow key={route.link.id} route={route} look={look(route.link)} onPick={() => pick(route.link)} />
            ))}
          </svg>
          {graph.nodes.map((id) => (
            <Node
              key={id}
              id={id}
              team={team}
              box={layout.boxes.get(id)!}
              states={{
                speaking: floor?.speaker === id,
                target: drag?.over === id,
                faded: Boolean(drag && id !== drag.from && [START, HUB].includes(id)),
                loose: [USER, END].includes(id) && !graph.links.some((link) => touches(link, id)),
              }}
              onPointerDown={(event) => startDrag(id, event)}
              onNear={(is) => {
                setNear(is ? id : null);
                if (is) reveal(layout.boxes.get(id)!);
              }}
            />
          ))}
          {layout.routes.map((route) => (
            <Label
              key={route.link.id}
              route={route}
              look={look(route.link)}
              onPick={() => pick(route.link)}
              onFocus={() => reveal(route.label)}
            />
          ))}
          {drag && (
            <svg class="canvas-thread" aria-hidden="true">
              <path d={thread(layout.boxes.get(drag.from)!, drag.at)} />
              <circle cx={drag.at.x} cy={drag.at.y} r="4" />
            </svg>
          )}
        </div>
      </div>
      <div class="canvas-foot row">
        <ul class="canvas-legend plain-list row grow" aria-label="Kinds of arrow">
          {legend.map(([[way], name]) => (
            <li key={way} class={`row way-${way}`}>
              <svg width="22" height="4" aria-hidden="true">
                <path class="link-line" d="M1,2H21" />
              </svg>
              {name}
            </li>
          ))}
        </ul>
        {!readOnly && <p class="canvas-hint">Drag from one box to another to connect them</p>}
        <div class="canvas-zoom row">
          <IconButton small icon={Minus} label="Zoom out" onClick={() => zoom(0.8)} />
          <IconButton small icon={Plus} label="Zoom in" onClick={() => zoom(1.25)} />
          <IconButton small icon={Maximize} label="Fit to the window" onClick={fit} />
        </div>
      </div>
    </div>
  );
}

/** From the edge of a box, straight to the pointer. */
function thread(box: Box, to: Point): string {
  const [dx, dy] = [to.x - box.x, to.y - box.y];
  const share = Math.min(1, box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy));
  return `M${at({ x: box.x + dx * share, y: box.y + dy * share })}L${at(to)}`;
}

function findingsOn(link: Link, findings: Finding[]): Finding[] {
  const own = (reason: Reason) => reason.way !== "method" && reason.to !== HUB;
  return [...new Set(link.reasons.filter(own).flatMap((reason) => within(findings, reason.path)))];
}

interface RouteProps {
  route: Route;
  look: string;
  onPick: () => void;
}

function Arrow({ route: { link, d }, look, onPick }: RouteProps) {
  // A marker of its own takes its colour from the arrow.
  const head = useId();
  return (
    <g class={`link ${look}`} data-link={linkName(link)} onClick={onPick}>
      <marker
        id={head}
        viewBox="0 0 10 10"
        refX="8"
        refY="5"
        markerWidth="10"
        markerHeight="10"
        markerUnits="userSpaceOnUse"
        orient="auto-start-reverse"
      >
        <path class="link-head" d="M1,1L9,5L1,9Z" />
      </marker>
      <path class="link-reach" d={d} />
      <path
        class="link-line"
        d={d}
        marker-end={`url(#${head})`}
        marker-start={link.both ? `url(#${head})` : undefined}
      />
    </g>
  );
}

/** Every arrow has one, so that the keyboard reaches it. With no words, it shows only on hover or focus. */
function Label({ route: { link, label }, look, onPick, onFocus }: RouteProps & { onFocus: () => void }) {
  const own = findingsOn(link, useEditor().findings);
  const name = `Arrow: ${linkName(link)}`;
  const words = link.labels.map((reason) => reason.label).join("; ");
  return (
    <button
      type="button"
      class={classes("link-label", look, !words && "blank")}
      style={{ left: `${label.x}px`, top: `${label.y}px`, maxWidth: words ? `${label.width}px` : undefined }}
      aria-label={words ? undefined : name}
      title={words || undefined}
      onClick={onPick}
      onFocus={onFocus}
    >
      {words && <span class="sr-only">{name}, </span>}
      {link.labels.map(({ way, path, label: text }) => (
        <span key={String(path)} class="link-words">
          {way === "rule" && <b>{Number(path.at(-1)) + 1}</b>}
          <span>{text}</span>
        </span>
      ))}
      <Mark findings={own} />
    </button>
  );
}

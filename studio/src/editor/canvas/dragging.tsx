// Dragging from one box to another, to connect them.
import { useState } from "preact/hooks";
import { useEditor } from "../context";
import { START } from "../file/team";
import { MANAGER } from "../graph";
import { at, type Box, type Point } from "./geometry";

interface Drag {
  from: string;
  at: Point;
  over?: string;
}

const DRAG_FROM = 6;

export function useDrag(boxes: Map<string, Box>, pointAt: (event: MouseEvent) => Point) {
  const { connect } = useEditor();
  const [drag, setDrag] = useState<Drag | null>(null);

  function startDrag(from: string, down: PointerEvent) {
    if (down.button) return;
    const listening = new AbortController();
    const dragOf = (event: PointerEvent): Drag | null => {
      if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < DRAG_FROM) return null;
      const point = pointAt(event);
      const under = [...boxes].find(
        ([, box]) => Math.abs(point.x - box.x) < box.width / 2 + 8 && Math.abs(point.y - box.y) < box.height / 2 + 8,
      );
      return { from, at: point, over: under && ![from, START, MANAGER].includes(under[0]) ? under[0] : undefined };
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

  return { drag, startDrag };
}

/** From the edge of a box, straight to the pointer. */
export function Thread({ box, to }: { box: Box; to: Point }) {
  const [dx, dy] = [to.x - box.x, to.y - box.y];
  const share = Math.min(1, box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy));
  return (
    <svg class="canvas-thread" aria-hidden="true">
      <path d={`M${at({ x: box.x + dx * share, y: box.y + dy * share })}L${at(to)}`} />
      <circle cx={to.x} cy={to.y} r="4" />
    </svg>
  );
}

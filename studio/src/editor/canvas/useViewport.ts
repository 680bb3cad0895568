// Panning and zooming. The drawing stays fitted to the window until the user moves it.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Box, type Point, scaleToFit, type Size } from "./geometry";

export interface View extends Point {
  scale: number;
}

const MARGIN = 20;
const [SMALLEST, LARGEST, LARGEST_FIT] = [0.15, 2.5, 1.15];

/** The space for the drawing inside an element. */
export function useRoom(ref: RefObject<HTMLElement | null>): Size {
  const [room, setRoom] = useState({ width: 900, height: 600 });
  useLayoutEffect(() => {
    const element = ref.current!;
    const measure = () =>
      element.clientWidth &&
      setRoom({ width: element.clientWidth - 2 * MARGIN, height: element.clientHeight - 2 * MARGIN });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return room;
}

export function useViewport(ref: RefObject<HTMLElement | null>, size: Size, room: Size) {
  const [moved, setMoved] = useState<View | null>(null);
  const fingers = useRef(new Map<number, Point>());
  const scale = Math.max(SMALLEST, Math.min(LARGEST_FIT, scaleToFit(size, room)));
  const fitted = {
    scale,
    x: MARGIN + (room.width - size.width * scale) / 2,
    y: MARGIN + (room.height - size.height * scale) / 2,
  };
  const view = moved ?? fitted;

  const local = (event: MouseEvent): Point => {
    const { left, top } = ref.current!.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const pan = (x: number, y: number) =>
    setMoved((old) => ({ ...(old ?? fitted), x: (old ?? fitted).x + x, y: (old ?? fitted).y + y }));
  const zoom = (by: number, about: Point = { x: MARGIN + room.width / 2, y: MARGIN + room.height / 2 }) =>
    setMoved((old) => {
      const { x, y, scale: before } = old ?? fitted;
      const after = Math.max(SMALLEST, Math.min(LARGEST, before * by));
      return {
        scale: after,
        x: about.x - ((about.x - x) * after) / before,
        y: about.y - ((about.y - y) * after) / before,
      };
    });

  function onPointerMove(event: PointerEvent) {
    const [last, now] = [fingers.current.get(event.pointerId), local(event)];
    if (!last) return;
    const other = [...fingers.current.values()].find((finger) => finger !== last);
    const apart = (point: Point) => Math.hypot(point.x - other!.x, point.y - other!.y) || 1;
    if (other) zoom(apart(now) / apart(last), other);
    else pan(now.x - last.x, now.y - last.y);
    fingers.current.set(event.pointerId, now);
  }

  const keys: Record<string, () => void> = {
    "+": () => zoom(1.25),
    "=": () => zoom(1.25),
    "-": () => zoom(0.8),
    "0": () => setMoved(null),
    ArrowLeft: () => pan(48, 0),
    ArrowRight: () => pan(-48, 0),
    ArrowUp: () => pan(0, 48),
    ArrowDown: () => pan(0, -48),
  };

  return {
    view,
    zoom,
    fit: () => setMoved(null),
    /** Where a pointer is, in the drawing's own units. */
    pointAt: (event: MouseEvent): Point => ({
      x: (local(event).x - view.x) / view.scale,
      y: (local(event).y - view.y) / view.scale,
    }),
    reveal(box: Box) {
      const [x, y] = [view.x + box.x * view.scale, view.y + box.y * view.scale];
      if (x < 0 || y < 0 || x > room.width + MARGIN || y > room.height + MARGIN)
        pan(room.width / 2 - x, room.height / 2 - y);
    },
    handlers: {
      onPointerDown(event: PointerEvent) {
        if (event.button || (event.target as Element).closest("button, .arrow")) return;
        ref.current!.setPointerCapture(event.pointerId);
        fingers.current.set(event.pointerId, local(event));
      },
      onPointerMove,
      onLostPointerCapture: (event: PointerEvent) => void fingers.current.delete(event.pointerId),
      onWheel(event: WheelEvent) {
        event.preventDefault();
        if (event.ctrlKey || event.metaKey)
          zoom(Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 120), local(event));
        else pan(-event.deltaX, -event.deltaY);
      },
      onKeyDown(event: KeyboardEvent) {
        if (event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
        event.preventDefault();
        keys[event.key]!();
      },
    },
  };
}

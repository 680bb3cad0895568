// Chooses the arrangement in which a graph can be read best.
import { END, USER } from "../../names";
import { type Graph, MANAGER, touches } from "../graph";
import { folded } from "./folded";
import { type Layout, scaleToFit, type Size, TERMINAL } from "./geometry";
import { layered } from "./layered";

const SMALL = 0.7;

export function arrange({ nodes, arrows }: Graph, room: Size): Layout {
  const loose = [USER, END].filter((id) => !arrows.some((arrow) => touches(arrow, id)));
  const graph = { nodes: nodes.filter((id) => !loose.includes(id)), arrows };
  const scale = (layout: Layout) => Math.min(1, scaleToFit(layout, room));
  // A later arrangement has to be clearly larger to win.
  const better = (first: Layout, second: Layout, by: number) => (scale(second) > scale(first) * by ? second : first);
  const down = better(layered(graph, false, 72), layered(graph, false, 44), 1.04);
  const best = better(layered(graph, true, 76), down, 1.08);
  const folds = scale(best) < SMALL && !nodes.includes(MANAGER);
  return withLoose(folds ? better(best, folded(graph), 1.25) : best, loose);
}

/** `user` and `end` wait below the rest until an arrow is drawn to them. */
function withLoose(layout: Layout, loose: string[]): Layout {
  if (!loose.length) return layout;
  const step = TERMINAL.width + 16;
  const width = Math.max(layout.width, loose.length * step);
  const y = layout.height + 16 + TERMINAL.height / 2;
  const added = loose.map(
    (id, index) => [id, { ...TERMINAL, x: width - (loose.length - index - 0.5) * step, y }] as const,
  );
  return { ...layout, width, height: y + TERMINAL.height / 2, boxes: new Map([...layout.boxes, ...added]) };
}

// Places a graph's boxes, and routes its arrows between them.
import { graphlib, layout as dagre } from "@dagrejs/dagre";
import { END, START, USER } from "../file/team";
import { type Graph, HUB, type Link } from "./graph";

export interface Point {
  x: number;
  y: number;
}
export interface Size {
  width: number;
  height: number;
}
/** `x` and `y` are its centre. */
export type Box = Point & Size;

export interface Route {
  link: Link;
  d: string;
  label: Box;
}

export interface Layout extends Size {
  across: boolean;
  boxes: Map<string, Box>;
  routes: Route[];
}

const TERMINAL = { width: 96, height: 38 };
const SIZES = new Map([
  [START, TERMINAL],
  [USER, TERMINAL],
  [END, TERMINAL],
  [HUB, { width: 156, height: 56 }],
]);
const MEMBER = { width: 196, height: 64 };
const LABEL = { width: 176, letter: 6.3, line: 15, padding: 7, number: 20, lines: 3 };
const CROWD = 6;
const HEAD_GAP = 3;

export const scaleToFit = (size: Size, room: Size) => Math.min(room.width / size.width, room.height / size.height);

/** Across or down, whichever can be shown larger. */
export function arrange(graph: Graph, room: Size): Layout {
  const [across, down] = [place(graph, true), place(graph, false)];
  const worth = (layout: Layout) => Math.min(1, scaleToFit(layout, room));
  return worth(across) >= worth(down) * 0.95 ? across : down;
}

function labelSize({ labels }: Link): Size {
  if (!labels.length) return { width: 0, height: 0 };
  const widths = labels.map(
    ({ label = "", way }) => label.length * LABEL.letter + 2 * LABEL.padding + (way === "rule" ? LABEL.number : 0),
  );
  const lines = widths.map((width) =>
    Math.min(LABEL.lines, Math.ceil(width / (width > LABEL.width ? LABEL.width - 36 : LABEL.width))),
  );
  return {
    width: Math.min(LABEL.width, Math.max(...widths) + 4),
    height: lines.reduce((a, b) => a + b) * LABEL.line + 8,
  };
}

/** Each box's distance from the start, by which arrows are told to point forward or back. */
function depths({ nodes, links }: Graph): Map<string, number> {
  const depth = new Map([[START, 0]]);
  const spread = () => {
    for (const [id, at] of depth) {
      const next = links.flatMap((link) =>
        link.from === id ? [link.to] : link.both && link.to === id ? [link.from] : [],
      );
      for (const to of next) if (!depth.has(to)) depth.set(to, at + 1);
    }
  };
  spread();
  for (const id of nodes) {
    if (!depth.has(id)) depth.set(id, 1);
    spread();
  }
  // A crowd around the manager stands on both sides of it.
  const alone = (id: string) =>
    links.every((link) => ![link.from, link.to].includes(id) || link.from === HUB || link.to === HUB);
  const crowd = nodes.filter(
    (id) =>
      !SIZES.has(id) &&
      links.some((link) => (link.from === id && link.to === HUB) || (link.to === id && link.from === HUB)),
  );
  const before = crowd.length < CROWD ? [] : crowd.filter(alone).slice(0, Math.floor(crowd.length / 2));
  for (const id of before) depth.set(id, 0);
  const leadsOn = links.some((link) => link.from === USER && !link.both);
  if (links.some((link) => link.to === USER) && !(leadsOn && depth.has(HUB))) depth.set(USER, Infinity);
  if (!links.some((link) => link.to === USER)) depth.set(USER, 0);
  return depth.set(END, Infinity);
}

function place(graph: Graph, across: boolean): Layout {
  const plan = new graphlib.Graph({ multigraph: true });
  plan.setGraph({
    rankdir: across ? "LR" : "TB",
    nodesep: across ? 20 : 24,
    ranksep: across ? 64 : 44,
    edgesep: 16,
    marginx: 8,
    marginy: 8,
  });
  // dagre keeps nodes in plain objects, so it is given numbers rather than the user's names.
  const key = (id: string) => `n${graph.nodes.indexOf(id)}`;
  const loose = [USER, END].filter((id) => !graph.links.some((link) => link.from === id || link.to === id));
  const placed = graph.nodes.filter((id) => !loose.includes(id));
  for (const id of placed) plan.setNode(key(id), { ...(SIZES.get(id) ?? MEMBER) });
  const depth = depths(graph);
  const rank = (id: string) => Math.min(depth.get(id) ?? 0, 1e3) * 1e3 + graph.nodes.indexOf(id);
  const backward = (link: Link) => rank(link.from) > rank(link.to);
  for (const [index, link] of graph.links.entries()) {
    const [from, to] = backward(link) ? [link.to, link.from] : [link.from, link.to];
    const label = labelSize(link);
    if (from === to) {
      plan.setNode(`loop${index}`, { width: label.width || 24, height: label.height || 24 });
      plan.setEdge(key(from), `loop${index}`, {}, `e${index}`);
    } else
      plan.setEdge(
        key(from),
        key(to),
        { ...label, labelpos: "c", weight: backward(link) && !link.both ? 1 : 2 },
        `e${index}`,
      );
  }
  for (const id of placed.filter(
    (id) => id !== START && !graph.links.some((link) => [link.from, link.to].includes(id)),
  )) {
    plan.setEdge(key(START), key(id), { weight: 0 }, "beside");
  }
  dagre(plan);

  const boxes = new Map(placed.map((id) => [id, plan.node(key(id)) as Box]));
  const courses = graph.links.map((link, index): Course => {
    const loop = plan.node(`loop${index}`) as Box | undefined;
    if (loop) return { link, via: [loop], label: loop };
    const edge = plan.edge(plan.edges().find(({ name }) => name === `e${index}`)!) as Box & { points: Point[] };
    const via = edge.points.slice(1, -1);
    const middle = link.labels.length ? edge : via[Math.floor(via.length / 2)]!;
    return { link, via: backward(link) ? via.reverse() : via, label: { ...labelSize(link), x: middle.x, y: middle.y } };
  });
  const { width = 0, height = 0 } = plan.graph() as Partial<Size>;
  const size = withLoose(loose, boxes, { width, height });
  return { ...size, across, boxes, routes: routes(courses, boxes, across) };
}

/** `user` and `end` wait below the rest until an arrow is drawn to them. */
function withLoose(loose: string[], boxes: Map<string, Box>, size: Size): Size {
  if (!loose.length) return size;
  const step = TERMINAL.width + 16;
  const width = Math.max(size.width, loose.length * step);
  for (const [index, id] of loose.entries()) {
    boxes.set(id, {
      ...TERMINAL,
      x: width - (loose.length - index - 0.5) * step,
      y: size.height + 16 + TERMINAL.height / 2,
    });
  }
  return { width, height: size.height + 24 + TERMINAL.height };
}

interface Course {
  link: Link;
  via: Point[];
  label: Box;
}

/** Arrows leave and enter a box square on, spread along its side in the order of where they lead. */
function routes(courses: Course[], boxes: Map<string, Box>, across: boolean): Route[] {
  const [main, side, length, breadth] = across
    ? (["x", "y", "width", "height"] as const)
    : (["y", "x", "height", "width"] as const);
  const ends = courses.flatMap(({ link, via }) =>
    [link.from, link.to].map((id, at) => {
      const [box, toward] = [boxes.get(id)!, via.at(-at)!];
      return { box, toward, sign: Math.sign(toward[main] - box[main]), headed: at === 1 || link.both };
    }),
  );
  const ports = ends.map((end): Point => {
    const peers = ends
      .filter(({ box, sign }) => box === end.box && sign === end.sign)
      .sort((a, b) => a.toward[side] - b.toward[side]);
    const gap = Math.min(14, (end.box[breadth] - (across ? 16 : 36)) / peers.length);
    const offset = (peers.indexOf(end) - (peers.length - 1) / 2) * gap;
    const reach = end.box[length] / 2 + (end.headed ? HEAD_GAP : 0);
    return { x: 0, y: 0, [main]: end.box[main] + end.sign * reach, [side]: end.box[side] + offset };
  });
  return courses.map(({ link, via, label }, index) => {
    const [from, to] = [ports[2 * index]!, ports[2 * index + 1]!];
    if (link.from === link.to) {
      const far = (by: number) => ({ ...label, [side]: label[side] + by });
      return { link, label, d: `M${at(from)}C${at(far(-22))} ${at(far(22))} ${at(to)}` };
    }
    // With nothing to pass or carry, one curve is smoother than two.
    const stops =
      via.length === 1 && !link.labels.length
        ? []
        : via.flatMap((point) => through(point, label, Math.sign(to[main] - from[main])));
    const middle = stops.length ? label : { ...label, x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
    return { link, label: middle, d: curve([from, ...stops, to], across) };
  });

  function through(point: Point, label: Box, sign: number): Point[] {
    const half = point.x === label.x && point.y === label.y ? label[length] / 2 - 10 : 0;
    return half > 0 ? [-sign, sign].map((way) => ({ ...point, [main]: point[main] + way * half })) : [point];
  }
}

const at = ({ x, y }: Point) => `${x.toFixed(1)},${y.toFixed(1)}`;

export function curve(points: Point[], across: boolean): string {
  const bends = points.slice(1).map((to, index) => {
    const from = points[index]!;
    const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
    const pull = (end: Point) => at(across ? { x: middle.x, y: end.y } : { x: end.x, y: middle.y });
    return `C${pull(from)} ${pull(to)} ${at(to)}`;
  });
  return `M${at(points[0]!)}${bends.join("")}`;
}

import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Entry, Turn } from "../log/entries";

/** What a transcript needs from around it. The studio and an exported page each supply their own. */
export interface Viewer {
  roster: readonly string[];
  /** The chat of the nested team that took this turn, if one did. */
  nested: (turn: Turn) => ComponentChildren;
  /** What can be done about a decision. */
  whatIf?: (entry: Entry) => ComponentChildren;
}

export const ViewerContext = createContext<Viewer>({ roster: [], nested: () => null });
export const useViewer = () => useContext(ViewerContext);

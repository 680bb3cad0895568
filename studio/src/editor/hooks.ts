// What goes on around a draft while its page is open.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, type Report, type Routing } from "../api";
import type { Draft } from "./draft";
import type { Table } from "./file/values";

const CHECK_AFTER_MS = 180;
const LOOK_EVERY_MS = 4000;

export interface Checked {
  report: Report;
  team: Table;
  /** The last that could be worked out: a team with an error has none. */
  routing: Routing | null;
  failure?: unknown;
}

export function useCheck(draft: Draft): Checked {
  const { saved, text, team } = draft;
  const [checked, setChecked] = useState<Checked>({ report: saved, team, routing: saved.routing });
  const last = useRef(text);
  useEffect(() => {
    if (text === last.current && !checked.failure) return;
    const control = new AbortController();
    const check = () =>
      api.check(saved.file, text, control.signal).then(
        (report) => {
          last.current = text;
          setChecked((old) => ({ report, team, routing: report.routing ?? old.routing }));
        },
        (failure: unknown) => control.signal.aborted || setChecked((old) => ({ ...old, team, failure })),
      );
    const timer = setTimeout(check, CHECK_AFTER_MS);
    return () => {
      clearTimeout(timer);
      control.abort();
    };
  }, [text, saved]);
  return checked;
}

export function useDiskWatch(draft: Draft): void {
  useEffect(() => {
    // A server that cannot be reached is the frame's to report, and saving checks the version in any case.
    const look = () => document.hidden || draft.lookAtDisk().catch(() => undefined);
    const timer = setInterval(() => draft.onDisk === "gone" || look(), LOOK_EVERY_MS);
    addEventListener("focus", look);
    return () => {
      clearInterval(timer);
      removeEventListener("focus", look);
    };
  }, [draft]);
}

/** Holds back a move to another page while there is unsaved work. `go` then lets it happen. */
export function useLeaving(draft: Draft) {
  const [asking, setAsking] = useState(false);
  const allowed = useRef(false);
  useLayoutEffect(() => {
    let here = location.hash;
    const page = (hash: string) => hash.split("?")[0];
    // popstate comes before the hashchange that the router follows.
    const onMove = () => {
      if (allowed.current || !draft.dirty || page(location.hash) === page(here)) here = location.hash;
      else {
        history.pushState(null, "", here);
        setAsking(true);
      }
    };
    const onUnload = (event: Event) => draft.dirty && event.preventDefault();
    addEventListener("popstate", onMove);
    addEventListener("beforeunload", onUnload);
    return () => {
      removeEventListener("popstate", onMove);
      removeEventListener("beforeunload", onUnload);
    };
  }, [draft]);
  const go = (move = () => history.back()) => {
    allowed.current = true;
    move();
  };
  return { asking, stay: () => setAsking(false), go };
}

/** Ctrl or ⌘ with S, Z, Shift+Z or Y. A field whose text is not yet in the file keeps the browser's own undo. */
export function useShortcuts(draft: Draft, save: () => void, enabled: boolean): void {
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const [key, target] = [event.key?.toLowerCase(), event.target as HTMLElement];
      if (!enabled || !(event.ctrlKey || event.metaKey) || event.altKey || target.closest("dialog")) return;
      const apart = target.matches("[data-pending], .editor-run :is(input, textarea)");
      if (key === "s" && apart) {
        target.blur();
        target.focus();
      }
      const undo = event.shiftKey ? draft.redo : draft.undo;
      const action = key === "s" ? save : apart ? null : key === "z" ? undo : key === "y" ? draft.redo : null;
      if (!action) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}

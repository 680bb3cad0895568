import { useLayoutEffect } from "preact/hooks";
import { Draft } from "./draft";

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

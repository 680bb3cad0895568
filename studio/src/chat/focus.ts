import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";

/**
 * A button that has done its job vanishes, and the focus with it. This hands it to the text box in `area`, whenever
 * one of `changes` changes, except on a touch screen, where a keyboard would spring up.
 */
export function useStrayFocus(area: RefObject<HTMLElement | null>, changes: unknown[]): void {
  useEffect(() => {
    if (document.activeElement !== document.body || matchMedia("(pointer: coarse)").matches) return;
    area.current?.querySelector("textarea")?.focus({ preventScroll: true });
  }, changes);
}

import { useLayoutEffect, useState } from "preact/hooks";

/** Whether the window has room for two columns. */
export function useWide(least = 900): boolean {
  const [query] = useState(() => matchMedia(`(min-width: ${least}px)`));
  const [wide, setWide] = useState(query.matches);
  useLayoutEffect(() => {
    const note = () => setWide(query.matches);
    query.addEventListener("change", note);
    return () => query.removeEventListener("change", note);
  }, []);
  return wide;
}

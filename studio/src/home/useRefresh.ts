import { useEffect } from "preact/hooks";

/** Reloads every so many seconds while the tab is in view, and on coming back to it. */
export function useRefresh(reload: () => void, seconds: number): void {
  useEffect(() => {
    const refresh = () => document.hidden || reload();
    const timer = setInterval(refresh, seconds * 1000);
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [seconds]);
}

/** Routes live in the address's hash, so the server needs to know only one page. */
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export type Route =
  | { page: "home" | "new" | "missing" }
  | { page: "team"; file: string; chat?: string }
  | { page: "chat"; id: string }
  | { page: "compare"; a: string; b: string };

const escaped = encodeURIComponent;

export const href = {
  home: "#/",
  newTeam: "#/new",
  team: (file: string, chat?: string | null) =>
    `#/teams/${file.split("/").map(escaped).join("/")}${chat ? `?chat=${escaped(chat)}` : ""}`,
  chat: (id: string) => `#/chats/${escaped(id)}`,
  compare: (a: string, b: string) => `#/compare/${escaped(a)}/${escaped(b)}`,
};

function segments(path: string): string[] {
  try {
    return path.split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return ["missing"];
  }
}

function parse(hash: string): Route {
  const [path = "", search] = hash.slice(1).split("?");
  const [page, ...rest] = segments(path);
  const [a, b] = rest;
  if (!page) return { page: "home" };
  if (page === "new" && !a) return { page: "new" };
  if (page === "teams" && a) {
    return { page: "team", file: rest.join("/"), chat: new URLSearchParams(search).get("chat") ?? undefined };
  }
  if (page === "chats" && a && !b) return { page: "chat", id: a };
  if (page === "compare" && a && b && rest.length === 2) return { page: "compare", a, b };
  return { page: "missing" };
}

export function navigate(to: string, { replace = false } = {}): void {
  if (replace) location.replace(to);
  else location.hash = to;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return parse(hash);
}

/** Names the browser's tab while a page is shown. */
export function useTitle(title: string | null | undefined): void {
  useEffect(() => {
    document.title = title ? `${title} · moot` : "moot";
    return () => void (document.title = "moot");
  }, [title]);
}

import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { api, connection } from "../api";
import { adoptToken, token } from "../token";
import type { Session } from "../types";

const RETRY_MS = 2000;
const NEWS = ["reached", "refused", "unreachable"] as const;

export interface Access {
  state: (typeof NEWS)[number] | "signed_out";
  session?: Session;
  error?: unknown;
  retry: () => Promise<void>;
  signIn: (token: string) => Promise<void>;
  signOut: () => void;
}

/** Whether the server answers and accepts the token, going by the latest request. */
export function useAccess(): Access {
  const [state, setState] = useState<Access["state"]>(token.get() ? "reached" : "signed_out");
  const [session, setSession] = useState<Session>();
  const [error, setError] = useState<unknown>();

  async function retry() {
    setError(undefined);
    await api.session().then(setSession, setError);
  }

  function signIn(given: string) {
    token.set(given);
    return retry();
  }

  function signOut() {
    token.set(null);
    setSession(undefined);
    setState("signed_out");
  }

  useLayoutEffect(() => {
    for (const news of NEWS) connection.addEventListener(news, () => token.get() && setState(news));
    // A sign-in link pasted into an open tab changes only the hash.
    addEventListener("hashchange", (event) => adoptToken(new URL(event.oldURL).hash) && retry());
    if (token.get()) void retry();
  }, []);

  useEffect(() => {
    if (state === "reached") return void connection.dispatchEvent(new Event("restored"));
    if (state !== "unreachable") return;
    const timer = setInterval(retry, RETRY_MS);
    return () => clearInterval(timer);
  }, [state]);

  return { state, session, error, retry, signIn, signOut };
}

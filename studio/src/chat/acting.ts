import { useState } from "preact/hooks";
import { api, ApiError, type Report } from "../api";
import { useLoad } from "../ui";
import type { Feed } from "./feed";

/** A request that is sent again under the same id takes effect only once. */
export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export interface Action {
  busy: boolean;
  error?: unknown;
  run: (job: () => Promise<unknown>) => Promise<void>;
}

/** Does one thing at a time, and keeps what went wrong until the next. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  async function run(job: () => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await job();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
  }
  return { ...state, run };
}

/** A chat's team as it is now. */
export interface Team {
  file: string;
  report?: Report | null;
  changed?: boolean;
  /** Saves any edits. False if the team cannot run. */
  ready?: () => Promise<boolean>;
}

/** Undefined while it loads, and null if the team is not in the server's folder. */
export function useTeamOf(id: string, { chat, offline }: Feed): Team | null | undefined {
  const reachable = Boolean(chat.started) && !offline;
  const { data, error } = useLoad(async () => {
    if (!reachable) throw new Error("The chat has not arrived.");
    const { file, changed } = await api.chatTeam(id);
    return { file, changed, report: await api.team(file) };
  }, [id, reachable]);
  return data ?? (error instanceof ApiError && error.status > 0 ? null : undefined);
}

export async function download(id: string): Promise<void> {
  const href = URL.createObjectURL(await api.html(id));
  Object.assign(document.createElement("a"), { href, download: `chat-${id}.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

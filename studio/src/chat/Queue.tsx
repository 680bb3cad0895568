// Messages that the server has taken, and that wait for the turn's end. No event tells of them, so they are asked for.

import { Clock } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { api } from "../api";
import type { Queued } from "../types";
import type { Feed } from "./feed";

const SETTLING_MS = 200; // a stored chat arrives in pieces, and only its last state is worth asking about

function useQueued(id: string, { chat, offline }: Feed, sent: number): Queued[] {
  const [known, setKnown] = useState<{ queued: Queued[]; sent: number; progress: string }>();
  const possible = Boolean(chat.turn) || !chat.ending;
  const progress = `${chat.messages} ${chat.status}`;
  const stale = known?.sent !== sent || (known.queued.length > 0 && known.progress !== progress);
  useEffect(() => {
    if (!possible || !stale || offline) return;
    const control = new AbortController();
    const ask = () =>
      api.queued(id, control.signal).then(
        (queued) => setKnown({ queued, sent, progress }),
        () => undefined, // the feed reports a chat or a server that has gone
      );
    const timer = setTimeout(ask, known ? 0 : SETTLING_MS);
    return () => {
      clearTimeout(timer);
      control.abort();
    };
  }, [possible, stale, offline, sent, progress]);
  return possible && known ? known.queued : [];
}

/** `sent` counts the messages written on this page that may have been queued. */
export function Queue({ id, feed, sent }: { id: string; feed: Feed; sent: number }) {
  const queued = useQueued(id, feed, sent);
  if (!queued.length) return null;
  return (
    <section class="queue" aria-label="Queued messages" tabIndex={0}>
      <p class="note">
        <Clock />
        Queued, to join the transcript when this turn ends
      </p>
      <ul class="plain-list">
        {queued.map(({ speaker, text }) => (
          <li>
            <b>
              <bdi>{speaker}</bdi>
            </b>{" "}
            <bdi>{text}</bdi>
          </li>
        ))}
      </ul>
    </section>
  );
}

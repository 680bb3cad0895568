import { ArrowUp, CircleStop, Clock } from "lucide-preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { api } from "../api";
import { Button, IconButton, Select } from "../ui";
import { newId, type Action, type Team } from "./acting";
import { USER } from "./events";
import type { Chat } from "./fold";

/** Enter sends, except in the middle of composing a character or on a touch keyboard, which has no Shift+Enter. */
export const sendsOnEnter = (send: () => void) => (event: KeyboardEvent) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  send();
};

function invitation({ waiting, ending }: Chat): string {
  if (ending) return "Write to go on…";
  if (waiting?.need === "reply") return "Your reply…";
  if (waiting?.need === "pick") return "Or write new instructions…";
  return waiting ? "Or interrupt with a message…" : "Write to the team…";
}

/** Messages that the server has taken, and that are not yet in the transcript. */
function useQueue(chat: Chat) {
  const [sent, setSent] = useState<{ text: string; from: number }[]>([]);
  const arrived = ({ text, from }: (typeof sent)[number]) =>
    chat.entries
      .slice(from)
      .some((entry) => entry.kind === "ending" || (entry.said?.unprompted && entry.said.text === text));
  const queued = sent.filter((one) => !arrived(one));
  return [queued, (text: string, from: number) => setSent([...queued, { text, from }])] as const;
}

export function Composer({ id, chat, team, action }: { id: string; chat: Chat; team?: Team; action: Action }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState("");
  const [picked, setPicked] = useState<{ name: string; wait?: number }>();
  const [queued, enqueue] = useQueue(chat);
  const { waiting, status } = chat;
  const asked = waiting?.need === "reply" ? waiting.on : USER;
  const people = [...new Set([USER, ...(team?.report?.people ?? []), asked])];
  const speaker = picked && picked.wait === waiting?.number ? picked.name : asked;
  const text = draft.trim();
  const key = useMemo(newId, [draft, speaker]);

  const send = (interrupt: boolean) =>
    text &&
    action.run(async () => {
      const from = chat.entries.length;
      if (chat.ending && (await team?.ready?.()) === false) return;
      await api.send(id, { text, speaker, interrupt, id: key });
      if (status === "running" || speaker !== asked) enqueue(text, from);
      setDraft((now) => (now === draft ? "" : now));
      box.current?.focus();
    });
  const submit = () => send(Boolean(waiting?.call));

  return (
    <>
      {queued.map((one) => (
        <p class="note">
          <Clock />
          <span class="truncate">After this turn: {one.text}</span>
        </p>
      ))}
      <div class="composer">
        <textarea
          ref={box}
          rows={1}
          dir="auto"
          aria-label="Message"
          placeholder={invitation(chat)}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={sendsOnEnter(submit)}
        />
        <div class="row composer-buttons">
          {people.length > 1 && (
            <Select
              aria-label="Write as"
              value={speaker}
              options={people.map((name) => ({ value: name, label: `as ${name}` }))}
              onValue={(name) => setPicked({ name, wait: waiting?.number })}
            />
          )}
          {text && (status === "running" || waiting?.call) && (
            <Button small title="Drop the turn in progress and send this now" onClick={() => send(true)}>
              Interrupt
            </Button>
          )}
          {!chat.ending && (
            <Button
              small
              variant="ghost"
              icon={CircleStop}
              aria-label="Cancel the chat"
              onClick={() => action.run(() => api.cancel(id))}
            >
              Cancel
            </Button>
          )}
          {!waiting?.call && (
            <IconButton small variant="primary" icon={ArrowUp} label="Send" disabled={!text} onClick={submit} />
          )}
        </div>
      </div>
    </>
  );
}

import { ArrowUp, CircleStop } from "lucide-preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { api, newId } from "../api";
import { USER } from "../names";
import { type Action, Button, IconButton, Select } from "../ui";
import { sendsOnEnter } from "./keyboard";
import { Chat } from "./log/fold";
import type { Team } from "./team";

function invitation({ waiting, ending }: Chat): string {
  if (ending) return "Write to go on…";
  if (waiting?.need === "reply") return "Your reply…";
  if (waiting?.need === "pick") return "Or write new instructions…";
  return waiting ? "Or interrupt with a message…" : "Write to the team…";
}

interface ComposerProps {
  id: string;
  chat: Chat;
  team?: Team;
  action: Action;
  onSent: () => void;
}

export function Composer({ id, chat, team, action, onSent }: ComposerProps) {
  const box = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState("");
  const [picked, setPicked] = useState<{ name: string; wait?: number }>();
  const { waiting, status } = chat;
  const asked = waiting?.need === "reply" ? waiting.on : USER;
  const people = [...new Set([USER, ...(team?.report?.people ?? []), asked])];
  const speaker = picked && picked.wait === waiting?.id ? picked.name : asked;
  const text = draft.trim();
  const key = useMemo(newId, [draft, speaker]);

  const send = (interrupt: boolean) =>
    text &&
    action.run(async () => {
      if (chat.ending && (await team?.ready?.()) === false) return;
      // A reply names its wait, so that it cannot be taken for the answer to a later question.
      const replies = waiting?.need === "reply" && speaker === asked;
      await api.send(id, { text, speaker, interrupt, wait: replies ? (waiting.id ?? 0) : undefined, id: key });
      if (!replies) onSent();
      setDraft((now) => (now === draft ? "" : now));
      box.current?.focus();
    });
  const submit = () => send(Boolean(waiting?.call));

  return (
    <div class="composer grow">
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
            onValue={(name) => setPicked({ name, wait: waiting?.id })}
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
  );
}

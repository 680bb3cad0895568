// Under the transcript: what the chat asks of a person, and what they can do about it.

import { Flag, Hand, Play, ShieldQuestionMark, WifiOff } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../api";
import { Avatar, Button, cutShort, Input, messageOf, Notice } from "../ui";
import { useAction, type Action, type Team } from "./acting";
import { Composer } from "./Composer";
import { END, USER, type ToolCall, type Waiting } from "./events";
import type { Feed } from "./feed";
import { useStrayFocus } from "./focus";
import type { Chat } from "./fold";
import { Keyless, lacksKey, optionsOf, type Mode } from "./Keyless";
import { Note, WholeCall } from "./Steps";
import { sentence, WAYS_ON } from "./wording";
import "./dock.css";

interface AskProps {
  id: string;
  waiting: Waiting;
  action: Action;
}

function CallQuestion({ id, waiting, call, action }: AskProps & { call: ToolCall }) {
  const [why, setWhy] = useState("");
  const wait = waiting.number ?? 0;
  const [yes, no] = waiting.need === "approval" ? ["Approve", "Refuse"] : ["Run it again", "Go on without"];
  return (
    <div class="ask" role="group" aria-label={waiting.need === "approval" ? "Approval" : "Unknown outcome"}>
      <p class="ask-title">
        <ShieldQuestionMark />
        {sentence(waiting.why)}
      </p>
      <div class="ask-call" tabIndex={0} role="group" aria-label="The whole call">
        <WholeCall call={call} />
      </div>
      <div class="row ask-buttons">
        <Button variant="primary" onClick={() => action.run(() => api.approve(id, wait))}>
          {yes}
        </Button>
        <Button onClick={() => action.run(() => api.refuse(id, wait, why))}>{no}</Button>
        <Input
          aria-label={`What to tell ${waiting.member} if not`}
          placeholder="If not, say why"
          value={why}
          onValue={setWhy}
        />
      </div>
    </div>
  );
}

function Pick({ id, waiting, action, roster }: AskProps & { roster: string[] }) {
  const pick = (name: string) => action.run(() => api.pick(id, name));
  return (
    <div class="ask" role="group" aria-label="Who speaks next?">
      <p class="ask-title">
        <Hand />
        Who speaks next?
      </p>
      <div class="row ask-buttons">
        {waiting.candidates?.map((name) => (
          <Button onClick={() => pick(name)}>
            <Avatar name={name} roster={roster} size={20} />
            <bdi class="truncate">{name}</bdi>
          </Button>
        ))}
        <Button icon={Flag} onClick={() => pick(END)}>
          End the chat
        </Button>
      </div>
    </div>
  );
}

function Ask({ roster, ...props }: AskProps & { roster: string[] }) {
  const { call, need, on } = props.waiting;
  if (call) return <CallQuestion {...props} call={call} />;
  if (need === "pick") return <Pick {...props} roster={roster} />;
  return (
    <p class="ask-title">
      <Hand />
      {on === USER ? "The team is waiting for your reply." : `The team is waiting for ${on}.`}
    </p>
  );
}

/** For screen readers, who cannot follow the tokens. */
function news({ ending, waiting, turn }: Chat): string {
  if (ending) return `The chat has stopped${cutShort(ending.stop.reason) ? " early" : ""}: ${ending.stop.detail}`;
  if (waiting) return `Waiting on ${waiting.on}: ${waiting.why}`;
  return turn ? `${turn.speaker} has the floor` : "";
}

const SLOW_MS = 8000;

function SlowStart() {
  const [slow, setSlow] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSlow(true), SLOW_MS);
    return () => clearTimeout(timer);
  }, []);
  return slow ? <Note>No answer yet. A local model is fetched on first use, which can take minutes.</Note> : null;
}

interface DockProps {
  id: string;
  feed: Feed;
  /** Null if the server does not have it. */
  team?: Team | null;
  /** Shows a chat that was started in place of this one. */
  onChat: (id: string) => void;
}

export function Dock({ id, feed: { chat, offline, error }, team, onChat }: DockProps) {
  const action = useAction();
  const { waiting, started } = chat;
  const dock = useRef<HTMLDivElement>(null);
  useStrayFocus(dock, [chat.status, waiting?.number]);
  const stop = chat.ending?.stop;
  const problem = error ?? action.error;
  const resumable = stop && ["cancelled", "error", "budget", "dead_end"].includes(stop.reason);
  const keyless = lacksKey(`${stop?.reason === "error" ? stop.detail : ""} ${messageOf(problem)}`);

  const resume = () => action.run(async () => (await team?.ready?.()) !== false && api.resume(id));
  const restart = (mode: Mode) =>
    action.run(async () => {
      const asked = { team: team?.file ?? "", message: chat.task, variables: started?.variables };
      onChat((await api.start({ ...asked, ...optionsOf(mode) })).id);
    });

  return (
    <div class="dock" ref={dock}>
      <p class="sr-only" role="status">
        {news(chat)}
      </p>
      {offline && (
        <Notice tone="warn" icon={WifiOff}>
          Reconnecting. Nothing will be missed.
        </Notice>
      )}
      {problem !== undefined && <Notice tone="danger">{messageOf(problem)}</Notice>}
      {chat.status === "running" && !chat.turns && !chat.total.tokens && !chat.turn?.writing && <SlowStart />}
      {team === null && <Note>This chat can be read but not continued here: its team is not in the folder.</Note>}
      {team !== null && (
        <>
          {stop && WAYS_ON[stop.reason] && <Note>{WAYS_ON[stop.reason]}</Note>}
          {keyless && team && <Keyless onMode={restart} />}
          {waiting && <Ask key={waiting.number} id={id} waiting={waiting} action={action} roster={chat.roster} />}
          <div class="dock-line">
            {resumable && (
              <Button variant="primary" icon={Play} onClick={resume}>
                Resume
              </Button>
            )}
            <div class="grow dock-write">
              <Composer id={id} chat={chat} team={team} action={action} />
            </div>
          </div>
        </>
      )}
    </div>
  );
}

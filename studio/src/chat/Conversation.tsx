// One chat in full: its transcript, with the timeline and variables beside it or behind tabs.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { classes, Tabs } from "../ui";
import { literal } from "./Code";
import type { Chat } from "./fold";
import { Meters, type Budgets } from "./Meters";
import { Timeline } from "./Timeline";
import { Transcript } from "./Transcript";
import "./conversation.css";

const TABS = [
  { value: "Chat", label: "Chat" },
  { value: "Timeline", label: "Timeline" },
  { value: "Variables", label: "Variables" },
] as const;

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

function Variables({ chat }: { chat: Chat }) {
  return (
    <section class="panel" aria-label="Variables">
      <h2 class="eyebrow">Variables</h2>
      {chat.variables.size ? (
        <dl class="variables">
          {[...chat.variables].map(([name, { value, by, turn }]) => (
            <div key={`${name} ${turn}`} class={classes(by !== undefined && "variable-set")}>
              <dt>{name}</dt>
              <dd class="variable-value">{literal(value, 2)}</dd>
              {by !== undefined && (
                <dd class="variable-by">
                  set by {by} at turn {turn}
                </dd>
              )}
            </div>
          ))}
        </dl>
      ) : (
        <p class="muted small">This chat has no variables.</p>
      )}
    </section>
  );
}

interface ConversationProps {
  chat: Chat;
  wide?: boolean;
  atTop?: boolean;
  budgets?: Budgets;
  /** Goes under the transcript. */
  children?: ComponentChildren;
}

export function Conversation({ chat, wide, atTop, budgets, children }: ConversationProps) {
  const [chosen, setTab] = useState<(typeof TABS)[number]["value"]>("Chat");
  const [jump, setJump] = useState<{ index: number }>();
  const tab = wide ? "Chat" : chosen;
  function goTo(index: number) {
    setTab("Chat");
    setJump({ index });
  }
  const meters = <Meters chat={chat} budgets={budgets} />;
  const timeline = <Timeline chat={chat} onJump={goTo} />;
  return (
    <div class={classes("conversation", wide && "conversation-wide")}>
      <div class="conversation-main">
        {!wide && meters}
        {!wide && <Tabs label="Views of the chat" tabs={TABS} value={tab} onValue={setTab} />}
        <div class="conversation-views" {...(!wide && { role: "tabpanel", "aria-label": tab })}>
          <div class={classes("conversation-view", tab !== "Chat" && "conversation-behind")}>
            <Transcript chat={chat} atTop={atTop} jump={jump} />
          </div>
          {tab !== "Chat" && (
            <div class="conversation-view conversation-panels" tabIndex={0}>
              {tab === "Timeline" ? (
                <>
                  {meters}
                  {timeline}
                </>
              ) : (
                <Variables chat={chat} />
              )}
            </div>
          )}
        </div>
        {children}
      </div>
      {wide && (
        <div class="conversation-side conversation-panels" role="region" aria-label="Figures" tabIndex={0}>
          {meters}
          {timeline}
          <Variables chat={chat} />
        </div>
      )}
    </div>
  );
}

// One member, of any kind.
import { ArrowRight, ArrowRightLeft, ChevronLeft, Plus, Trash2 } from "lucide-preact";

import { Button, IconButton, toast } from "../../ui";
import { nameOfEnd } from "../canvas/Canvas";
import { useEditor } from "../context";
import { removeMember, renameMember } from "../file/changes";
import { entriesAt } from "../file/paths";
import { END, type Kind, kindOf, membersOf, USER } from "../file/team";
import { type Path, textOf } from "../file/values";
import { MemberIcon } from "../MemberIcon";
import { condition, KIND_WORDS } from "../wording";
import { Amount, Choice, Flag, Name, refuseName, Text } from "./fields";
import { InnerTeam } from "./InnerTeam";
import { Names, Phrases } from "./lists";
import { ModelField } from "./Models";
import { Card, type CardProps, Cards, More, Rest, Section } from "./parts";
import { Condition, useSpeakers } from "./Rules";
import { Tools } from "./Tools";

export const MEMBER_KEYS = ["name", "kind", "description", "examples", "handoffs", "on_error"];
export const TEAM_KEYS = ["members", "manager", "model", "models", "instructions", "variables", "secrets"];
const OWN_KEYS: Record<Kind, string[]> = {
  agent: ["instructions", "model", "tools", "max_tool_calls", "window", "sees", "output"],
  human: [],
  executor: ["sandbox", "image", "folder", "approval", "timeout", "memory_mb", "output_chars"],
  function: ["function"],
  team: ["team", ...TEAM_KEYS],
};
const LONGEST_NAME = 100;

export function MemberPage({ name }: { name: string }) {
  const { team, change, select, readOnly } = useEditor();
  const [at, kind] = [["members", name], kindOf(team, name)];
  function refuse(text: string) {
    if (/^end$/i.test(text) || (/^user$/i.test(text) && (kind !== "human" || text !== USER)))
      return `“${text}” is reserved.`;
    return text.length > LONGEST_NAME
      ? `A name may have at most ${LONGEST_NAME} characters.`
      : refuseName(
          text,
          membersOf(team).filter((other) => other !== name),
        );
  }
  function rename(to: string) {
    change((data) => renameMember(data, name, to));
    select({ path: ["members", to] });
  }
  function remove() {
    change((data) => removeMember(data, name));
    select({ path: ["members"], focus: true });
    toast(`Removed ${name}, and whatever named it. Undo brings it back.`);
  }
  return (
    <>
      <div class="page-head row">
        <IconButton
          small
          icon={ChevronLeft}
          label="All members"
          onClick={() => select({ path: ["members"], focus: true })}
        />
        <MemberIcon team={team} name={name} size={36} />
        <div class="node-text">
          <h2 class="truncate">{name}</h2>
          <span class="muted small">{KIND_WORDS[kind].name}</span>
        </div>
        {!readOnly && <IconButton small icon={Trash2} label={`Remove ${name}`} onClick={remove} />}
      </div>
      <div class="section">
        <Rest at={at} known={[...MEMBER_KEYS, ...OWN_KEYS[kind]]} />
        <Name at={[...at, "name"]} label="Name" value={name} refuse={refuse} onTake={rename} />
        {kind === "agent" && (
          <Text
            rows={4}
            at={[...at, "instructions"]}
            label="Instructions"
            placeholder="What it is to do, in your own words"
          />
        )}
        <Text
          rows={1}
          at={[...at, "description"]}
          label="Description"
          hint={`What the manager reads when it chooses.${kind === "agent" ? " Left empty, it reads the instructions." : ""}`}
        />
        {kind === "agent" && <ModelField at={[...at, "model"]} label="Model" none="The team’s" />}
        {kind === "executor" && <Executor at={at} />}
        {kind === "function" && (
          <Text
            code
            at={[...at, "function"]}
            needed
            label="Function"
            placeholder="code.py:reply"
            hint="It is given the chat, and returns the reply."
          />
        )}
        {kind === "team" && <InnerTeam name={name} />}
      </div>
      {kind === "agent" && <Tools at={[...at, "tools"]} />}
      <Onward name={name} />
      <div class="section">
        <More>
          <Phrases
            at={[...at, "examples"]}
            label="Example messages for it"
            hint="The Learned method learns from these."
          />
          {kind === "agent" && <AgentLimits at={at} />}
          <Choice
            words
            at={[...at, "on_error"]}
            label="If its turn fails"
            options={[
              { value: "", label: "Stop the chat, so that it can be resumed" },
              { value: "skip", label: "Skip the turn" },
            ]}
          />
        </More>
      </div>
    </>
  );
}

function AgentLimits({ at }: { at: Path }) {
  return (
    <>
      <Names
        at={[...at, "sees"]}
        label="Reads messages from"
        options={useSpeakers()}
        hint="With nobody picked, it reads everyone’s."
      />
      <div class="columns">
        <Amount at={[...at, "window"]} label="Most messages it reads" placeholder="All" />
        <Amount at={[...at, "max_tool_calls"]} label="Most tool calls a turn" placeholder="20" />
      </div>
      <Text code at={[...at, "output"]} label="Type that its reply must fit" placeholder="types.py:Verdict" />
    </>
  );
}

const SANDBOXES = [
  { value: "", label: "Whichever this machine has" },
  { value: "bubblewrap", label: "Bubblewrap" },
  { value: "docker", label: "Docker" },
  { value: "podman", label: "Podman" },
  { value: "none", label: "None: the code can do whatever you can" },
];

function Executor({ at }: { at: Path }) {
  return (
    <>
      <Flag at={[...at, "approval"]} label="Ask for approval before each run" />
      <Choice words at={[...at, "sandbox"]} label="Sandbox" options={SANDBOXES} />
      <Text code at={[...at, "image"]} label="Image, for Docker or Podman" placeholder="python:3.13-slim" />
      <Text code at={[...at, "folder"]} label="Work folder" placeholder="A new one for each chat" />
      <div class="columns">
        <Amount at={[...at, "timeout"]} label="Seconds" placeholder="60" />
        <Amount at={[...at, "memory_mb"]} label="Memory (MB)" placeholder="1024" />
        <Amount at={[...at, "output_chars"]} label="Output (chars)" placeholder="20000" />
      </div>
    </>
  );
}

function Onward({ name }: { name: string }) {
  const { team, links, select, connect } = useEditor();
  const handoffs = ["members", name, "handoffs"];
  const others = links.filter((link) => link.reasons.some(({ from, way }) => from === name && way !== "handoff"));
  return (
    <Section
      title="Who speaks after it"
      at={handoffs}
      action={
        <Button small icon={Plus} onClick={() => connect(name)}>
          Connect
        </Button>
      }
    >
      <Cards empty="No arrow leaves it yet.">
        {[
          ...entriesAt(team, handoffs).map((at) => <HandoffCard key={String(at)} at={at} />),
          ...others.map((link) => {
            const to = link.from === name ? link.to : link.from;
            return (
              <li key={link.id} class="item">
                <button
                  type="button"
                  class="item-button"
                  onClick={() => select({ path: link.reasons[0]!.path, link, focus: true })}
                >
                  <span class="item-lead">
                    <ArrowRight />
                  </span>
                  <span class="grow">
                    To {nameOfEnd(to)} <span class="muted">{link.labels.map((one) => one.label).join("; ")}</span>
                  </span>
                </button>
              </li>
            );
          }),
        ]}
      </Cards>
    </Section>
  );
}

export function HandoffCard(props: CardProps) {
  const { get } = useEditor();
  const { at } = props;
  const [to, when] = ["to", "when"].map((key) => textOf(get([...at, key])));
  const summary = `${props.onRemoved ? `${at[1]} may` : "May"} hand off to ${to}${when && ` if ${condition(when)}`}`;
  return (
    <Card {...props} name={`handoff to ${to}`} lead={<ArrowRightLeft />} summary={summary}>
      <Rest at={at} known={["to", "description", "when"]} />
      <Choice at={[...at, "to"]} label="To" options={[...useSpeakers(), END]} />
      <Text
        rows={2}
        at={[...at, "description"]}
        label="When it should"
        placeholder="Tells its model when to hand off"
      />
      <Condition at={[...at, "when"]} label="Only while this holds" />
    </Card>
  );
}

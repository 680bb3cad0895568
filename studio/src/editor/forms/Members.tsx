// The list of members, and adding to it.
import { FileInput, Plus } from "lucide-preact";
import { Button, Menu } from "../../ui";
import { useEditor, within } from "../context";
import { addMember } from "../file/changes";
import { freeName, type Kind, kindOf, KINDS, membersOf } from "../file/team";
import { Mark, Notes } from "../Findings";
import { KIND_ICONS, MemberIcon } from "../MemberIcon";
import { KIND_WORDS, memberPhrase } from "../wording";
import { Cards, Movers, Section } from "./parts";

const BASE_NAMES: Record<Kind, string> = {
  agent: "agent",
  human: "person",
  executor: "runner",
  function: "function",
  team: "team",
};

/** With `first`, a plain button that adds an agent. */
export function AddMember({ first }: { first?: boolean }) {
  const { team, change, select, readOnly } = useEditor();
  const add = (kind: Kind | "included") => {
    const name = freeName(kind === "included" ? "team" : BASE_NAMES[kind], membersOf(team));
    change((data) => addMember(data, name, kind));
    select({ path: ["members", name, "name"], focus: true });
  };
  if (first)
    return (
      <Button variant="primary" icon={Plus} disabled={readOnly} onClick={() => add("agent")}>
        Add an agent
      </Button>
    );
  const items = KINDS.map((kind) => ({
    label: `${KIND_WORDS[kind].name}: ${KIND_WORDS[kind].does.replace(/^./, (letter) => letter.toLowerCase())}`,
    icon: KIND_ICONS[kind],
    onSelect: () => add(kind),
  }));
  return (
    <Menu
      icon={Plus}
      label="Add a member"
      items={[
        ...items,
        { label: "Existing team: another in this folder", icon: FileInput, onSelect: () => add("included") },
      ]}
      disabled={readOnly}
    >
      <span class="label-wide">Add member</span>
    </Menu>
  );
}

export function MembersPage() {
  const { team, select, findings, readOnly } = useEditor();
  const members = membersOf(team);
  return (
    <Section title="Members" about="Round robin follows this order.">
      <Notes findings={within(findings, ["members"]).filter(({ path }) => !members.includes(String(path[1])))} />
      <Cards empty="Nobody yet.">
        {members.map((name, index) => (
          <li key={index} class="item roster-row row">
            <button
              type="button"
              class="roster-member row grow"
              onClick={() => select({ path: ["members", name], focus: true })}
            >
              <MemberIcon team={team} name={name} />
              <span class="node-text">
                <strong class="truncate">{name}</strong>
                <span class="muted small truncate">{memberPhrase(team, name, kindOf(team, name))}</span>
              </span>
              <Mark findings={within(findings, ["members", name])} />
            </button>
            {!readOnly && members.length > 1 && (
              <Movers list={["members"]} index={index} count={members.length} name={name} />
            )}
          </li>
        ))}
      </Cards>
    </Section>
  );
}

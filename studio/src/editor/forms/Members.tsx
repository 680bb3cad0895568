// The list of members, and the menus that add one or change its kind.
import { FileInput, type LucideIcon, Plus, Replace } from "lucide-preact";
import { Button, Menu, toast } from "../../ui";
import { useEditor, within } from "../context";
import { addMember, setKind } from "../file/changes";
import { keysAt } from "../file/paths";
import { freeName, kindOf, KINDS, membersOf, type Starter, starterOf } from "../file/team";
import { Mark, Notes } from "../Findings";
import { KIND_ICONS, MemberIcon } from "../MemberIcon";
import { KIND_WORDS, listed, memberPhrase } from "../wording";
import { Cards, Movers, Section } from "./parts";

const KIND_CHOICES: { kind: Starter; label: string; icon: LucideIcon }[] = [
  ...KINDS.map((kind) => ({
    kind,
    label: `${KIND_WORDS[kind].name}: ${KIND_WORDS[kind].does.replace(/^./, (letter) => letter.toLowerCase())}`,
    icon: KIND_ICONS[kind],
  })),
  { kind: "included", label: "Existing team: another in this folder", icon: FileInput },
];

/** With `first`, a plain button that adds an agent. */
export function AddMember({ first }: { first?: boolean }) {
  const { team, change, select, readOnly } = useEditor();
  const add = (kind: Starter) => {
    const name = freeName(kind === "included" ? "team" : kind, membersOf(team));
    change((data) => addMember(data, name, kind));
    select({ path: ["members", name, "name"], focus: true });
  };
  if (first)
    return (
      <Button variant="primary" icon={Plus} disabled={readOnly} onClick={() => add("agent")}>
        Add an agent
      </Button>
    );
  const items = KIND_CHOICES.map(({ kind, ...item }) => ({ ...item, onSelect: () => add(kind) }));
  return (
    <Menu icon={Plus} label="Add a member" items={items} disabled={readOnly}>
      <span class="label-wide">Add member</span>
    </Menu>
  );
}

export function ChangeKind({ name }: { name: string }) {
  const { team, change } = useEditor();
  const [at, now] = [["members", name], starterOf(team, name)];
  function become(kind: Starter) {
    if (kind === now) return;
    const left = keysAt(setKind(team, name, kind), at);
    const lost = keysAt(team, at).filter((key) => key !== "kind" && !left.includes(key));
    change((data) => setKind(data, name, kind));
    if (lost.length)
      toast(`This kind has no ${listed(lost, "or", lost.length)}. Undo brings back what was removed.`, "info");
  }
  const items = KIND_CHOICES.map(({ kind, ...item }) => ({
    ...item,
    checked: kind === now,
    onSelect: () => become(kind),
  }));
  return (
    <Menu small variant="ghost" icon={Replace} label="Kind" items={items}>
      Change kind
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

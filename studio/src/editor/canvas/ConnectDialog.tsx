// Asks what a new arrow should mean. Dragging opens it, and so does a member's handle, from the keyboard.
import { ArrowRight, ArrowRightLeft, Flag, ListChecks, type LucideIcon, Play, Split } from "lucide-preact";
import { useState } from "preact/hooks";
import { END, USER } from "../../names";
import { Dialog, Field, Select } from "../../ui";
import { useEditor } from "../context";
import { allow, placeForRule, withSelect } from "../file/changes";
import { entriesAt, get, insert, put } from "../file/paths";
import { canHandOff, membersOf, SELECT, START, STOP, TRANSITIONS } from "../file/team";
import { nameOf, namesOf, type Path, type Table, table } from "../file/values";
import type { Way } from "../graph";
import { spoken } from "../wording";
import "./connect.css";

interface Offer {
  way: Way;
  icon: LucideIcon;
  title: string;
  text: string;
  path: Path;
  make: (team: Table) => Table;
}

function offers(team: Table, source: string, to: string): Offer[] {
  const from = source === START ? USER : source;
  const [isMember, toMember] = [from !== USER, to !== USER && to !== END];
  const fence = [...TRANSITIONS, from];
  const fenced = get(team, fence) != null;
  // A rule or a handoff can only choose among those who are allowed.
  const admitted = (data: Table) => (fenced && toMember ? allow(data, from, to) : data);
  const handoffs = ["members", from, "handoffs"];
  const ruleAt = placeForRule(team, from);
  const outcome = toMember ? `${to} speaks` : to === END ? "the chat ends" : "the chat waits for the user";
  const all: (Offer | false)[] = [
    source === START &&
      toMember && {
        way: "first",
        icon: Play,
        title: "First speaker",
        text: `${to} takes the opening turn.`,
        path: ["manager", "first"],
        make: (data) => put(admitted(data), ["manager", "first"], to),
      },
    {
      way: "rule",
      icon: Split,
      title: "Rule",
      text: `After ${isMember ? from : "the user"}, ${outcome}: always, or on a condition that you add.`,
      path: [...SELECT, ruleAt],
      make: (data) => insert(withSelect(admitted(data)), SELECT, table({ after: from, to }), ruleAt),
    },
    canHandOff(team, from) &&
      !entriesAt(team, handoffs).some((path) => nameOf(get(team, [...path, "to"])) === to) && {
        way: "handoff",
        icon: ArrowRightLeft,
        title: "Handoff",
        text: `${from} decides for itself when ${outcome}.`,
        path: [...handoffs, entriesAt(team, handoffs).length],
        make: (data) => insert(admitted(data), handoffs, to),
      },
    toMember &&
      !namesOf(get(team, fence)).includes(to) && {
        way: "allowed",
        icon: ListChecks,
        title: "Allowed transition",
        path: fence,
        text: fenced
          ? `Adds ${to} to those who may follow ${from}.`
          : `Only ${to}, and others that you allow, may follow ${from}.`,
        make: (data) => allow(data, from, to),
      },
    isMember &&
      to === END && {
        way: "stop",
        icon: Flag,
        title: "Stop word",
        text: `The chat ends when ${from} says a word that you choose.`,
        path: [...STOP, entriesAt(team, STOP).length],
        make: (data) => insert(data, STOP, table({ says: "DONE", by: from })),
      },
  ];
  return all.filter((offer) => offer !== false);
}

export function ConnectDialog({ ends, onClose }: { ends: { from: string; to?: string }; onClose: () => void }) {
  const { team, change, select } = useEditor();
  const members = membersOf(team).filter((name) => name !== USER);
  const [from, setFrom] = useState(ends.from);
  const [to, setTo] = useState(ends.to ?? members[members.indexOf(from) + 1] ?? END);
  const options = (ids: string[]) => ids.map((value) => ({ value, label: spoken(value) }));
  const accept = ({ way, path, make }: Offer) => {
    change(make);
    onClose();
    select({ path, arrow: { from, to, both: false, reasons: [{ way, from, to, path }] } });
  };
  return (
    <Dialog title="Connect" onClose={onClose}>
      <div class="connect-ends">
        <Field label="From">
          <Select value={from} options={options([START, ...members, USER])} onValue={setFrom} />
        </Field>
        <ArrowRight />
        <Field label="To">
          <Select value={to} options={options([...members, USER, END])} onValue={setTo} />
        </Field>
      </div>
      {offers(team, from, to).map((offer, index) => (
        <button
          key={offer.way}
          type="button"
          class="offer"
          autofocus={!index && ends.to !== undefined}
          onClick={() => accept(offer)}
        >
          <offer.icon />
          <span class="grow">
            <strong>{offer.title}</strong> <span class="offer-text">{offer.text}</span>
          </span>
        </button>
      ))}
    </Dialog>
  );
}

// An arrow of the canvas: everything in the file that puts it there.
import { ListChecks, Play, Plus } from "lucide-preact";
import { Button } from "../../ui";
import { linkName } from "../canvas/Canvas";
import { HUB, type Reason } from "../canvas/graph";
import { type Selection, useEditor } from "../context";
import { membersOf, START } from "../file/team";
import { namesOf } from "../file/values";
import { listed } from "../wording";
import { Choice } from "./fields";
import { HandoffCard } from "./Member";
import { Card, Cards, Section } from "./parts";
import { SelectorCard } from "./Rules";
import { Afterwards, Followers } from "./Speakers";
import { StopCard } from "./Stopping";

export function ArrowPage({ link }: { link: NonNullable<Selection["link"]> }) {
  const { get, connect, select } = useEditor();
  const reasons = [...new Map(link.reasons.map((reason) => [String(reason.path), reason])).values()];
  const written = reasons.filter(({ way, path }) => way !== "otherwise" && get(path) != null);
  const direct = link.from !== HUB && link.to !== HUB;
  const add = (
    <Button small icon={Plus} onClick={() => connect(link.from, link.to)}>
      Add
    </Button>
  );
  return (
    <Section title={`${link.both ? "Between" : "From"} ${linkName(link)}`} action={direct && add}>
      <Cards>
        {written.map((reason) => (
          <ReasonCard key={String(reason.path)} reason={reason} />
        ))}
      </Cards>
      {reasons.some(({ way }) => way === "otherwise") && <Afterwards />}
      {reasons.some(({ way }) => way === "method") && (
        <>
          <p class="field-note">
            The team’s method makes this arrow. To take it away, change the method, or limit who may follow.
          </p>
          <Button small class="add" onClick={() => select({ path: ["manager", "select"], focus: true })}>
            Change how speakers are chosen
          </Button>
        </>
      )}
    </Section>
  );
}

function ReasonCard({ reason: { way, path, from, to } }: { reason: Reason }) {
  const { team, get, set, select } = useEditor();
  const card = {
    at: path,
    onRemoved: () =>
      select({ path: from === HUB || from === START ? ["manager", "select"] : ["members", from], focus: true }),
  };
  if (way === "handoff") return <HandoffCard {...card} />;
  if (way === "stop") return <StopCard {...card} />;
  if (way === "first") {
    return (
      <Card {...card} name="first speaker" lead={<Play />} summary={`${namesOf(get(path))[0]} speaks first`}>
        <Choice at={path} label="First speaker" options={membersOf(team)} />
      </Card>
    );
  }
  if (way !== "allowed") return <SelectorCard {...card} />;
  const [speaker, allowed] = [String(path.at(-1)), namesOf(get(path))];
  const left = to === HUB ? [] : allowed.filter((name) => name !== to);
  return (
    <Card
      {...card}
      name="allowed transition"
      lead={<ListChecks />}
      summary={`Only ${listed(allowed)} may follow ${speaker}`}
      remove={() => set(path, left.length ? left : undefined)}
    >
      <Followers name={speaker} />
    </Card>
  );
}

// Who speaks after a member: its handoffs, and the other arrows that leave it.
import { ArrowRight, ArrowRightLeft, Plus } from "lucide-preact";
import { END } from "../../names";
import { Button } from "../../ui";
import { useEditor, useSpeakers } from "../context";
import { entriesAt } from "../file/paths";
import { textOf } from "../file/values";
import { nameOfEnd } from "../graph";
import { condition } from "../wording";
import { Condition } from "./Condition";
import { Choice, Text } from "./fields";
import { Card, type CardProps, Cards, Rest, Section } from "./parts";

export function Onward({ name }: { name: string }) {
  const { team, arrows, select, connect } = useEditor();
  const handoffs = ["members", name, "handoffs"];
  const others = arrows.filter((arrow) => arrow.reasons.some(({ from, way }) => from === name && way !== "handoff"));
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
          ...others.map((arrow) => {
            const to = arrow.from === name ? arrow.to : arrow.from;
            return (
              <li key={arrow.id} class="item">
                <button
                  type="button"
                  class="item-button"
                  onClick={() => select({ path: arrow.reasons[0]!.path, arrow, focus: true })}
                >
                  <span class="item-lead">
                    <ArrowRight />
                  </span>
                  <span class="grow">
                    To {nameOfEnd(to)} <span class="muted">{arrow.labels.map((one) => one.label).join("; ")}</span>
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

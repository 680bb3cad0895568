// The canvas, with the team's settings above it and what the check found below.
import { UsersRound, Workflow } from "lucide-preact";
import { EmptyState, messageOf, Notice } from "../ui";
import { Canvas, type Floor } from "./canvas/Canvas";
import { Glance } from "./canvas/Glance";
import type { Finding } from "./context";
import { membersOf } from "./file/team";
import type { Table } from "./file/values";
import { FindingsBar } from "./Findings";
import { AddMember } from "./forms/Members";
import type { Graph } from "./graph";

interface StageProps {
  drawn: { team: Table; graph: Graph };
  floor: Floor | null;
  /** The text cannot be read. */
  broken: boolean;
  /** Why the latest version could not be checked. */
  failure: unknown;
  findings: Finding[];
  onPick: (finding: Finding) => void;
}

export function Stage({ drawn, floor, broken, failure, findings, onPick }: StageProps) {
  const peopled = membersOf(drawn.team).length > 0;
  return (
    <div class="editor-stage">
      <Glance />
      {peopled ? <Canvas {...drawn} floor={floor} /> : <NoMembers broken={broken} />}
      {failure !== undefined ? (
        <Notice tone="warn">This version has not been checked. {messageOf(failure)}</Notice>
      ) : (
        (peopled || findings.length > 0) && <FindingsBar findings={findings} onPick={onPick} />
      )}
    </div>
  );
}

function NoMembers({ broken }: { broken: boolean }) {
  return (
    <div class="canvas-frame">
      {broken ? (
        <EmptyState icon={Workflow} title="Nothing to draw yet">
          The team appears here once its text can be read.
        </EmptyState>
      ) : (
        <EmptyState icon={UsersRound} tone="accent" title="Who is on this team?" actions={<AddMember first />}>
          Start with an agent: a model with instructions of its own. Once there are two, drag from one to the other to
          say who follows whom.
        </EmptyState>
      )}
    </div>
  );
}

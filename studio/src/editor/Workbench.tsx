// The editor's page: the canvas, and beside it the forms, the YAML or a run.
import {
  Check,
  ChevronRight,
  CodeXml,
  Play,
  Redo2,
  SlidersHorizontal,
  Undo2,
  UsersRound,
  Workflow,
} from "lucide-preact";
import { useEffect, useMemo, useReducer, useRef, useState } from "preact/hooks";
import type { TeamFile } from "../api";
import { type Opening, RunPanel } from "../chat";
import { href, navigate, useTitle } from "../router";
import { useSession } from "../session";
import { Button, EmptyState, IconButton, messageOf, Notice, Tabs, toastError } from "../ui";
import { Canvas, type Floor } from "./canvas/Canvas";
import { ConnectDialog } from "./canvas/ConnectDialog";
import { Glance } from "./canvas/Glance";
import { EditorContext, type Finding } from "./context";
import { ConflictDialog, DiskNotice, LeavingDialog } from "./Disk";
import { Draft } from "./draft";
import { get } from "./file/paths";
import { membersOf } from "./file/team";
import { isTable, plain, type Table, textOf, textsOf } from "./file/values";
import { FindingsBar } from "./Findings";
import { AddMember } from "./forms/Members";
import { Panel } from "./forms/Panel";
import { useCheck, useDiskWatch, useLeaving, useShortcuts } from "./hooks";
import { useEditing } from "./useEditing";
import { YamlView } from "./YamlView";

type Tab = "design" | "yaml" | "run";

const TABS = [
  { value: "design", label: "Design", icon: SlidersHorizontal },
  { value: "yaml", label: "YAML", icon: CodeXml },
  { value: "run", label: "Run", icon: Play },
] as const;

function openingOf(team: Table): Opening {
  const variables = get(team, ["variables"]);
  return {
    variables: new Map(isTable(variables) ? [...variables].map(([name, value]) => [name, plain(value)]) : []),
    example: textsOf(get(team, ["examples"]))[0],
  };
}

export function Workbench({ loaded, address, chat }: { loaded: TeamFile; address: string; chat: string | null }) {
  const { editing } = useSession();
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [draft] = useState(() => new Draft(loaded, () => redraw()));
  const [tab, setTab] = useState<Tab>(chat ? "run" : draft.broken ? "yaml" : "design");
  const [goal, setGoal] = useState<{ line: number } | null>(null);
  const [floor, setFloor] = useState<Floor | null>(null);
  const [reviewing, setReviewing] = useState(false);
  const side = useRef<HTMLDivElement>(null);
  const checked = useCheck(draft);
  const leaving = useLeaving(draft);
  const { editor, drawn, findings, scope, go, show, connecting, stopConnecting } = useEditing(
    draft,
    checked,
    editing,
    () => turnTo("design"),
  );
  const name = textOf(get(draft.team, ["name"])) || checked.report.name;
  const opening = useMemo(() => openingOf(draft.team), [draft.team]);
  const local = findings.filter((finding) => inFile(finding, loaded.file));

  function turnTo(next: Tab) {
    setTab(next);
    setGoal(null);
    // In a narrow window the panel is below the canvas.
    side.current?.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  async function save(): Promise<boolean> {
    try {
      const saved = await draft.save();
      setReviewing(!saved);
      return saved;
    } catch (error) {
      toastError(error);
      return false;
    }
  }
  function pick(finding: Finding) {
    if (!local.includes(finding) || !finding.line || !(tab === "yaml" || draft.broken)) return show(finding);
    turnTo("yaml");
    setGoal({ line: finding.line });
  }
  useTitle(`${draft.dirty ? "• " : ""}${name}`);
  useDiskWatch(draft);
  useShortcuts(draft, save, editing);
  useEffect(() => void (chat && turnTo("run")), [chat]);

  return (
    <EditorContext.Provider value={editor}>
      <div class={`editor showing-${tab}`}>
        <Toolbar
          draft={draft}
          trail={[name, ...scope]}
          editing={editing}
          onUp={(depth) => go(scope.slice(0, depth))}
          onSave={save}
        />
        <DiskNotice draft={draft} onReview={() => setReviewing(true)} onSave={editing ? save : undefined} />
        <div class="editor-body">
          <div class="editor-stage">
            <Glance />
            {membersOf(drawn.team).length ? (
              <Canvas key={String(scope)} {...drawn} floor={scope.length ? null : floor} />
            ) : (
              <NoMembers broken={draft.broken} />
            )}
            {checked.failure !== undefined && (
              <Notice tone="warn">This version has not been checked. {messageOf(checked.failure)}</Notice>
            )}
            {checked.failure === undefined && (findings.length > 0 || membersOf(drawn.team).length > 0) && (
              <FindingsBar findings={findings} onPick={pick} />
            )}
          </div>
          <div ref={side} class="editor-side">
            <Tabs label="Side panel" class="editor-tabs" tabs={TABS} value={tab} onValue={turnTo} />
            <div class="editor-pane" role="tabpanel" aria-label="Design" hidden={tab !== "design"}>
              {draft.broken && (
                <Notice tone="warn">
                  The text has a mistake, so this is the last version that could be read. Mend it under YAML
                  {draft.canUndo && ", or undo"}.
                </Notice>
              )}
              <Panel key={String(scope)} />
            </div>
            {tab === "yaml" && (
              <div class="editor-pane" role="tabpanel" aria-label="YAML">
                <YamlView
                  text={draft.text}
                  findings={local}
                  readOnly={!editing}
                  goal={goal}
                  onText={(text) => draft.write(text, "text")}
                />
              </div>
            )}
            <div class="editor-pane editor-run" role="tabpanel" aria-label="Run" hidden={tab !== "run"}>
              <RunPanel
                team={loaded.file}
                chat={chat}
                report={checked.report}
                opening={opening}
                beforeRun={async () => !editing || save()}
                onChat={(id) => navigate(href.team(address, id), { replace: true })}
                onSpeaker={(speaker, previous) => setFloor(speaker === null ? null : { speaker, previous })}
              />
            </div>
          </div>
        </div>
      </div>
      {connecting && <ConnectDialog ends={connecting} onClose={stopConnecting} />}
      {reviewing && (
        <ConflictDialog
          draft={draft}
          onClose={() => setReviewing(false)}
          onCopied={editing ? (file) => leaving.go(() => navigate(href.team(file))) : undefined}
        />
      )}
      {leaving.asking && (
        <LeavingDialog
          onStay={leaving.stay}
          onLeave={() => leaving.go()}
          onSave={async () => ((await save()) ? leaving.go() : leaving.stay())}
        />
      )}
    </EditorContext.Provider>
  );
}

/** A problem may lie in another file that this one includes. */
const inFile = ({ where, line }: Finding, file: string) => line === null || where === `${file}:${line}`;

interface ToolbarProps {
  draft: Draft;
  /** The team's name, and those of the teams opened inside it. */
  trail: string[];
  editing: boolean;
  onUp: (depth: number) => void;
  onSave: () => void;
}

function Toolbar({ draft, trail, editing, onUp, onSave }: ToolbarProps) {
  return (
    <div class="editor-bar row">
      {trail.slice(0, -1).map((name, depth) => (
        <span key={depth} class="editor-crumb row">
          <Button small variant="ghost" onClick={() => onUp(depth)}>
            <span class="truncate">{name}</span>
          </Button>
          <ChevronRight />
        </span>
      ))}
      <h1 class="truncate">{trail.at(-1)}</h1>
      <span class="editor-file muted small truncate">{draft.saved.file}</span>
      <span class="grow" />
      {editing && (
        <>
          <IconButton icon={Undo2} label="Undo" disabled={!draft.canUndo} onClick={draft.undo} />
          <IconButton icon={Redo2} label="Redo" disabled={!draft.canRedo} onClick={draft.redo} />
          <AddMember />
          <Button
            class="editor-save"
            variant={draft.dirty ? "primary" : "ghost"}
            icon={draft.dirty ? undefined : Check}
            onClick={onSave}
          >
            {draft.dirty ? "Save" : "Saved"}
          </Button>
        </>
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

// A member that is itself a team: written inside this file, or kept in another.
import { Workflow } from "lucide-preact";
import { api } from "../../api";
import { href } from "../../router";
import { Button, LinkButton, useLoad } from "../../ui";
import { useEditor } from "../context";
import { keysAt } from "../file/paths";
import { starterOf } from "../file/team";
import { type Path, textOf } from "../file/values";
import { listed } from "../wording";
import { Choice } from "./fields";

export function InnerTeam({ name }: { name: string }) {
  const { team, enter } = useEditor();
  const at = ["members", name];
  if (starterOf(team, name) === "included") return <Included at={[...at, "team"]} />;
  return (
    <div class="row">
      <p class="grow small">Inside it: {listed(keysAt(team, [...at, "members"]), "and")}.</p>
      <Button icon={Workflow} onClick={() => enter(name)}>
        Open this team
      </Button>
    </div>
  );
}

/** How one file of the folder names another. */
function relative(from: string, to: string): string {
  const [here, there] = [from.split("/").slice(0, -1), to.split("/")];
  const shared = there.findIndex((part, index) => part !== here[index]);
  return [...here.slice(shared).map(() => ".."), ...there.slice(shared)].join("/");
}

function Included({ at }: { at: Path }) {
  const { get, file } = useEditor();
  const others = (useLoad(api.teams).data ?? []).filter((team) => team.file !== file);
  const options = others.map((team) => ({ value: relative(file, team.file), label: `${team.name} (${team.file})` }));
  const chosen = others.find((team) => relative(file, team.file) === textOf(get(at)).replace(/^\.\//, ""));
  return (
    <>
      <Choice
        at={at}
        label="Team"
        options={textOf(get(at)) ? options : [{ value: "", label: "Choose one" }, ...options]}
      />
      {chosen && (
        <LinkButton icon={Workflow} class="add" href={href.team(chosen.file)}>
          Open this team
        </LinkButton>
      )}
    </>
  );
}

import { api } from "../api";
import { href } from "../router";
import { ErrorState, LinkButton, Loading, useLoad } from "../ui";
import { NewTeam } from "./NewTeam";
import { Workbench } from "./Workbench";
import "./editor.css";

/** With no file, it makes a new team. */
export function TeamPage({ file, chat }: { file: string | null; chat?: string }) {
  return file === null ? <NewTeam /> : <OpenTeam file={file} chat={chat ?? null} />;
}

function OpenTeam({ file, chat }: { file: string; chat: string | null }) {
  const { data, error, reload } = useLoad((signal) => api.team(file, signal), [file]);
  if (data) return <Workbench loaded={data} address={file} chat={chat} />;
  const back = <LinkButton href={href.home}>Back to the teams</LinkButton>;
  return error ? (
    <ErrorState title="That team did not open" error={error} onRetry={reload} actions={back} />
  ) : (
    <Loading />
  );
}

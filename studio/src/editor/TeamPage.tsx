import { api } from "../api";
import { href } from "../router";
import { ErrorState, LinkButton, Loading, useLoad } from "../ui";
import { Workbench } from "./Workbench";

export function TeamPage({ file, chat }: { file: string; chat?: string }) {
  const { data, error, reload } = useLoad((signal) => api.team(file, signal), [file]);
  if (data) return <Workbench loaded={data} address={file} chat={chat ?? null} />;
  const back = <LinkButton href={href.home}>Back to the teams</LinkButton>;
  return error ? (
    <ErrorState title="That team did not open" error={error} onRetry={reload} actions={back} />
  ) : (
    <Loading />
  );
}

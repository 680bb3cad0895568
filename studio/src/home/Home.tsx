import { Plus, Search, Upload } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../api";
import { href } from "../router";
import { useSession } from "../session";
import { Button, Input, LinkButton, Loading, useLoad } from "../ui";
import { Chats } from "./Chats";
import { Gallery } from "./Gallery";
import { Teams } from "./Teams";
import { useImport } from "./useImport";
import { useRefresh } from "./useRefresh";
import { Welcome } from "./Welcome";
import "./home.css";

export function Home() {
  const { editing } = useSession();
  const [text, setText] = useState("");
  const search = text.trim();
  const teams = useLoad(api.teams);
  const importing = useImport(teams.reload);
  useRefresh(teams, 15);

  const actions = editing && (
    <>
      <LinkButton variant="primary" icon={Plus} href={href.newTeam}>
        New team
      </LinkButton>
      <Button
        icon={Upload}
        busy={importing.busy}
        onClick={importing.choose}
        title="A Waldiez or AutoGen Studio file. You can also drop it on this page."
      >
        Import
      </Button>
    </>
  );
  const fresh = editing && teams.data?.length === 0 && !search;
  if (!teams.data && !teams.error) return <Loading />;
  return (
    <div class="home">
      {fresh ? (
        <Welcome actions={actions} />
      ) : (
        <>
          <div class="home-head">
            <h1>Your teams</h1>
            <search class="home-search">
              <Search />
              <Input
                type="search"
                aria-label="Search"
                placeholder="Search teams and chats"
                maxLength={200}
                value={text}
                onValue={setText}
              />
            </search>
            {actions}
          </div>
          <Teams teams={teams} search={search} />
        </>
      )}
      <Chats search={search} hideIfNone={fresh} />
      {editing && <Gallery search={search} />}
      {editing && importing.view}
      <Footer />
    </div>
  );
}

function Footer() {
  return (
    <p class="home-foot">
      moot {useSession().version} · <a href="assets/licenses.txt">Third-party licences</a>
    </p>
  );
}

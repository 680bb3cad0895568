import { Download, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../api";
import { href, navigate, useTitle } from "../router";
import { Button, Confirm, IconButton, toast, toastError } from "../ui";
import { download, useTeamOf, type Team } from "./acting";
import { Conversation, useWide } from "./Conversation";
import { Dock } from "./Dock";
import type { Started } from "./events";
import { useFeed } from "./feed";
import { Heading, titleOf } from "./Heading";
import { Absent, Live } from "./Live";

function About({ started: { id, team: name, forked_from }, team }: { started: Started; team?: Team | null }) {
  return (
    <>
      {team ? (
        <a class="truncate" href={href.team(team.file, id)}>
          {name}
        </a>
      ) : (
        <bdi class="truncate">{name}</bdi>
      )}
      {team?.changed && <span>(edited since)</span>}
      {forked_from && <a href={href.compare(forked_from[0], id)}>Forked at turn {forked_from[1]}</a>}
    </>
  );
}

function Delete({ id }: { id: string }) {
  const [asking, setAsking] = useState(false);
  async function remove() {
    setAsking(false);
    await api.deleteChat(id);
    toast("The chat was deleted.");
    navigate(href.home, { replace: true });
  }
  return (
    <>
      <IconButton icon={Trash2} label="Delete the chat" onClick={() => setAsking(true)} />
      {asking && (
        <Confirm
          title="Delete this chat?"
          action="Delete"
          onClose={() => setAsking(false)}
          onConfirm={() => remove().catch(toastError)}
        >
          Its messages and decisions will be gone for good.
        </Confirm>
      )}
    </>
  );
}

export function ChatPage({ id }: { id: string }) {
  const feed = useFeed(id);
  const { chat } = feed;
  const team = useTeamOf(id, feed);
  const wide = useWide();
  const save = () => download(id).catch(toastError);
  useTitle(titleOf(chat));
  if (!chat.started) {
    return (
      <>
        <h1 class="sr-only">Chat</h1>
        <Absent feed={feed} />
      </>
    );
  }
  return (
    <Live chat={chat} team={team}>
      <Heading chat={chat} about={<About started={chat.started} team={team} />}>
        {wide ? (
          <Button icon={Download} title="Save as one HTML file" onClick={save}>
            Export
          </Button>
        ) : (
          <IconButton icon={Download} label="Export" onClick={save} />
        )}
        <Delete id={id} />
      </Heading>
      <Conversation chat={chat} wide={wide} budgets={team?.report?.budgets}>
        <Dock id={id} feed={feed} team={team} onChat={(other) => navigate(href.chat(other))} />
      </Conversation>
    </Live>
  );
}

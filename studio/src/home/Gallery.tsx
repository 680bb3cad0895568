import { useState } from "preact/hooks";
import { api } from "../api";
import { href, navigate } from "../router";
import type { Example } from "../types";
import { Avatar, Button, capital, Dialog, ErrorState, Failure, useAction, useLoad } from "../ui";
import { Circle } from "./Circle";
import { matches } from "./matches";

const titleOf = ({ name }: Example) => capital(name.replaceAll("_", " "));

export function Gallery({ search }: { search: string }) {
  const { data, error, reload } = useLoad(api.examples);
  const [opened, setOpened] = useState<Example>();
  const found = data?.filter((example) => matches(search, example.name, example.description, ...example.members));
  if (!found?.length && !error) return null;
  return (
    <section class="home-section" aria-labelledby="home-examples">
      <h2 id="home-examples">Start from an example</h2>
      {!found && <ErrorState title="The examples did not load" error={error} onRetry={reload} />}
      <ul class="home-grid plain-list">
        {found?.map((example) => (
          <li key={example.id} class="tile example">
            <Circle members={example.members} size={56} />
            <div class="tile-text">
              <h3 class="truncate">
                <button type="button" class="cover" onClick={() => setOpened(example)}>
                  {titleOf(example)}
                </button>
              </h3>
              <p class="tile-about clamp">{example.description}</p>
            </div>
          </li>
        ))}
      </ul>
      {opened && <Preview example={opened} onClose={() => setOpened(undefined)} />}
    </section>
  );
}

function Preview({ example, onClose }: { example: Example; onClose: () => void }) {
  const { busy, error, run } = useAction();
  const copy = () => run(async () => navigate(href.team((await api.copyExample(example.id)).file)));
  const actions = (
    <>
      <span class="grow muted small">You get a copy to change.</span>
      <Button variant="primary" autofocus busy={busy} onClick={copy}>
        Add to my teams
      </Button>
    </>
  );
  return (
    <Dialog title={titleOf(example)} onClose={onClose} actions={actions}>
      <p>{example.description}</p>
      <h3 class="home-label">Members</h3>
      <ul class="preview-members plain-list">
        {example.members.map((name) => (
          <li key={name} class="row">
            <Avatar name={name} roster={example.members} size={24} />
            {name}
          </li>
        ))}
      </ul>
      {example.task && (
        <>
          <h3 class="home-label">Something to ask</h3>
          <p class="quote">{example.task}</p>
        </>
      )}
      <Failure error={error} />
    </Dialog>
  );
}

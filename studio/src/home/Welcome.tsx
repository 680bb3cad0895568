import type { ComponentChildren } from "preact";
import { USER } from "../names";
import { Circle } from "./Circle";

const CAST = ["planner", "writer", "critic", USER, "researcher"];

/** For a folder that has no team yet. */
export function Welcome({ actions }: { actions: ComponentChildren }) {
  return (
    <div class="welcome">
      <div class="stack">
        <h1>Gather your first team</h1>
        <p class="welcome-lead">
          A team is a few AI agents in one chat. moot picks who speaks, ends the chat, and says why.
        </p>
        <div class="row">{actions}</div>
        <p class="muted small">Coming from Waldiez or AutoGen Studio? Drop your file anywhere on this page.</p>
      </div>
      <Circle members={CAST} size={208} share={0.24} />
    </div>
  );
}

// How the floor moves, in one line above the canvas.
import { useEditor } from "../context";
import { get } from "../file/paths";
import { END, methodsOf, otherwiseOf, START, USER } from "../file/team";
import { type Path, textOf } from "../file/values";
import { capital, methodPhrase, stopPhrases } from "../wording";
import { HUB } from "./graph";

const FALLBACKS = new Map([
  [END, "End the chat"],
  [USER, "Back to the user"],
]);

export function Glance() {
  const { team, links, select } = useEditor();
  const [opener, ...others] = links.filter((link) => link.from === START).map((link) => link.to);
  const first = textOf(get(team, ["manager", "first"])) || (opener !== HUB && !others.length && opener);
  const fallback = methodsOf(team).at(-1) === "manual" ? "Ask the user" : FALLBACKS.get(otherwiseOf(team));
  const fact = (title: string, key: string, text: string) => {
    const path: Path = ["manager", key];
    return (
      <button type="button" class={`glance-fact glance-${key}`} title={text} onClick={() => select({ path })}>
        <span class="glance-title">{title}</span>
        <span class="glance-text">{text}</span>
      </button>
    );
  };
  return (
    <div class="glance" role="group" aria-label="At a glance">
      {fact("First speaker", "first", first || "Left to the method")}
      {fact("Method", "select", methodPhrase(team))}
      {fact("If nobody is chosen", "otherwise", fallback ?? "Next in order")}
      {fact("Stops", "stop", capital(stopPhrases(team).join(" · ")) || "By no rule")}
    </div>
  );
}

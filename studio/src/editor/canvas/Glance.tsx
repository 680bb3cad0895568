// How the floor moves, in one line above the canvas.
import { useEditor } from "../context";
import { get } from "../file/paths";
import { END, otherwiseOf, USER } from "../file/team";
import { type Path, textOf } from "../file/values";
import { methodPhrase, stopPhrases } from "../wording";

const FALLBACKS = new Map([
  [END, "End the chat"],
  [USER, "Back to the user"],
]);

export function Glance() {
  const { team, select } = useEditor();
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
      {fact("First speaker", "first", textOf(get(team, ["manager", "first"])) || "Chosen as usual")}
      {fact("Method", "select", methodPhrase(team))}
      {fact("If nobody is chosen", "otherwise", FALLBACKS.get(otherwiseOf(team)) ?? "Next in order")}
      {fact("Stops when", "stop", stopPhrases(team).join("  ·  ") || "Nothing stops it")}
    </div>
  );
}

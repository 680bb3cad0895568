// The side panel. What is selected decides its page, and where that page is opened and scrolled to.
import { useLayoutEffect, useRef } from "preact/hooks";
import { classes } from "../../ui";
import { useEditor, worst } from "../context";
import { membersOf } from "../file/team";
import { type Path, startsWith } from "../file/values";
import { ArrowPage } from "./Arrow";
import { MemberPage } from "./Member";
import { MembersPage } from "./Members";
import { ModelsPage } from "./Models";
import { ManagerSettings, SPEAKER_KEYS, STOPPING_KEYS, TeamSettings } from "./Settings";
import { SpeakersPage } from "./Speakers";
import { StoppingPage } from "./Stopping";
import "./forms.css";

const PAGES = {
  Team: { path: [], View: TeamSettings },
  Members: { path: ["members"], View: MembersPage },
  Speakers: { path: ["manager", "select"], View: SpeakersPage },
  Stopping: { path: ["manager", "stop"], View: StoppingPage },
  Manager: { path: ["manager"], View: ManagerSettings },
  Models: { path: ["models"], View: ModelsPage },
};

function pageOf([key, inner]: Path): keyof typeof PAGES {
  if (key === "members") return "Members";
  if (key === "models") return "Models";
  if (key !== "manager") return "Team";
  if (SPEAKER_KEYS.includes(String(inner))) return "Speakers";
  return STOPPING_KEYS.includes(String(inner)) ? "Stopping" : "Manager";
}

/** The part of the page that comes closest to a path, with whatever hides it opened. */
function reveal(page: HTMLElement, path: Path): HTMLElement | undefined {
  const parts = [...page.querySelectorAll<HTMLElement>("[data-at]")].map((element) => ({
    element,
    at: JSON.parse(element.dataset.at!) as Path,
  }));
  const { element } = parts.filter(({ at }) => startsWith(path, at)).sort((a, b) => b.at.length - a.at.length)[0] ?? {};
  let fold = element?.querySelector<HTMLDetailsElement>(".item:scope > details") ?? element?.closest("details");
  for (; fold; fold = fold.parentElement?.closest("details")) fold.open = true;
  return element;
}

export function Panel() {
  const { team, selection, select, findings } = useEditor();
  const { path, arrow } = selection;
  const ref = useRef<HTMLDivElement>(null);
  const current = arrow ? null : pageOf(path);
  const member = current === "Members" ? membersOf(team).find((name) => name === path[1]) : undefined;
  const { View } = PAGES[current ?? "Team"];
  // By position, so that renaming a member leaves the page, and the focus in it, as they are.
  const key = arrow ? `${arrow.from}\n${arrow.to}` : `${current} ${membersOf(team).indexOf(member ?? "")}`;

  useLayoutEffect(() => {
    const part = arrow ? undefined : reveal(ref.current!, path);
    part?.scrollIntoView({ block: "nearest" });
    if (!selection.focus) return;
    const control = part?.querySelector<HTMLElement>("input, textarea, select");
    (control ?? ref.current!).focus();
    if (control instanceof HTMLInputElement) control.select();
  }, [selection]);

  return (
    <>
      <nav class="pages" aria-label="Settings">
        {Object.entries(PAGES).map(([name, page]) => (
          <button
            key={name}
            type="button"
            class={classes("pages-link", worst(findings.filter((one) => pageOf(one.path) === name)))}
            aria-current={name === current}
            onClick={() => select({ path: page.path })}
          >
            {name}
          </button>
        ))}
      </nav>
      <div key={key} ref={ref} class="page" tabIndex={0} role="group" aria-label={member ?? current ?? "Arrow"}>
        {arrow ? <ArrowPage arrow={arrow} /> : member === undefined ? <View /> : <MemberPage name={member} />}
      </div>
    </>
  );
}

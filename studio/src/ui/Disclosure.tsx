import { ChevronRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { classes } from "./classes";

interface DisclosureProps {
  summary: ComponentChildren;
  class?: string;
  /** Whether it is open until the reader says otherwise. */
  open?: boolean;
  children: ComponentChildren;
}

/** Its content is drawn only while it is open. */
export function Disclosure({ summary, class: more, open: atFirst = false, children }: DisclosureProps) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? atFirst;
  return (
    <div class={classes("fold", more)}>
      <button type="button" class="fold-summary" aria-expanded={open} onClick={() => setChosen(!open)}>
        {summary}
        <ChevronRight class="fold-arrow" />
      </button>
      {open && children}
    </div>
  );
}

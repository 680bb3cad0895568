import { Info, TriangleAlert } from "lucide-preact";
import { classes } from "../../ui";
import "./note.css";

// The small lines of a transcript.

export function Note({ warning, children }: { warning?: boolean; children?: string }) {
  return (
    <p class={classes("note", warning && "note-warning")}>
      {warning ? <TriangleAlert /> : <Info />}
      <span>{children}</span>
    </p>
  );
}

export const Dots = ({ children }: { children: string }) => (
  <p class="dots">
    <i />
    <i />
    <i />
    <span>{children}</span>
  </p>
);

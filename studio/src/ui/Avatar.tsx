import { User } from "lucide-preact";
import { USER } from "../names";

// Neighbours in this list are far apart on the colour wheel.
const HUES = [260, 50, 150, 355, 205, 95, 305];

const slotOf = (name: string) => [...name].reduce((sum, c) => (sum * 31 + (c.codePointAt(0) ?? 0)) % 9973, 7);

/** A name's own hue, or the next free one if someone earlier in the roster has it. */
function hueOf(name: string, roster: readonly string[]): number | undefined {
  const taken = new Set<number>();
  let slot = 0;
  for (const member of [...roster.filter((other) => other !== USER), name]) {
    if (taken.size === HUES.length) taken.clear();
    slot = slotOf(member) % HUES.length;
    while (taken.has(slot)) slot = (slot + 1) % HUES.length;
    if (member === name) break;
    taken.add(slot);
  }
  return HUES[slot];
}

/**
 * The style for an element of class "member", inside which --member (text), --member-soft (fill) and --member-line
 * are this member's colours. Give the team's names as `roster`, in order, so that no two look alike.
 */
export const memberStyle = (name: string, roster: readonly string[] = []) => ({
  "--hue": String(hueOf(name, roster)),
  "--tint": name === USER ? "0" : "1",
});

/** Decoration: the name must be written nearby. */
export function Avatar({ name, roster, size = 28 }: { name: string; roster?: readonly string[]; size?: number }) {
  const initial = name === USER ? undefined : (/[\p{L}\p{N}]/u.exec(name)?.[0].toUpperCase() ?? "?");
  return (
    <span
      class="avatar member"
      style={{ ...memberStyle(name, roster), "--size": `${size}px` }}
      data-initial={initial}
      aria-hidden="true"
    >
      {!initial && <User />}
    </span>
  );
}

/** Moves the focus among `items` for an arrow, Home or End key. Returns the item that now has it. */
export function arrowTo(event: KeyboardEvent, items: HTMLElement[], back: string, forward: string) {
  const at = items.indexOf(document.activeElement as HTMLElement);
  const next = { [back]: at - 1, [forward]: (at + 1) % items.length, Home: 0, End: -1 }[event.key];
  if (next === undefined) return undefined;
  event.preventDefault();
  const item = items.at(next);
  item?.focus();
  return item;
}

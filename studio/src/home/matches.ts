const plain = (text: string) => text.toLowerCase().replaceAll("_", " ");

/** Whether every word of a search is somewhere in these texts. */
export function matches(search: string, ...texts: string[]): boolean {
  const all = plain(texts.join("\n"));
  return plain(search)
    .split(/\s+/)
    .every((word) => all.includes(word));
}

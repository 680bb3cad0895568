// Controls, and the marks that hide or reorder text.
const UNSEEN = /(?![\n\t])[\p{Cc}\u200b\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** Spells out each character that could make text read differently from how it runs. */
export const plainly = (text: string) =>
  text.replaceAll("\r\n", "\n").replace(UNSEEN, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);

export const literal = (value: unknown, indent?: number) => plainly(JSON.stringify(value, null, indent) ?? "");

/** One of the server's messages, which begin in lower case and put code in backticks, set as prose. */
export function Sentence({ text }: { text: string }) {
  const parts = text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part));
  return <span class={/^[a-z]+ /.test(text) ? "sentence capital" : "sentence"}>{parts}</span>;
}

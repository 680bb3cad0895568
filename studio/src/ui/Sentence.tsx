/** The server's messages put code in backticks. */
export function Backticked({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part));
}

/** One of the server's messages, which begin in lower case, set as prose. */
export function Sentence({ text }: { text: string }) {
  return (
    <span class={/^[a-z]+ /.test(text) ? "sentence capital" : "sentence"}>
      <Backticked text={text} />
    </span>
  );
}

import { Check, Copy } from "lucide-preact";
import { useState } from "preact/hooks";
import { IconButton, toast } from "../ui";

// Controls, and the marks that hide or reorder text.
const UNSEEN = /(?![\n\t])[\p{Cc}\u200b\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** Spells out each character that could make text read differently from how it runs. */
export const plainly = (text: string) =>
  text.replaceAll("\r\n", "\n").replace(UNSEEN, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);

export const literal = (value: unknown, indent?: number) => plainly(JSON.stringify(value, null, indent) ?? "");

export function Code({ text, label }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toast("The browser did not allow copying. Select the text instead.", "warn");
    }
  }
  return (
    <div class="snippet">
      {label && <p class="snippet-label truncate">{plainly(label)}</p>}
      <pre dir="ltr">{plainly(text)}</pre>
      <IconButton
        small
        class="snippet-copy"
        icon={copied ? Check : Copy}
        label={copied ? "Copied" : "Copy"}
        onClick={copy}
      />
    </div>
  );
}

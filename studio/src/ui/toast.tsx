import { X } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Tone } from "./Badge";
import { IconButton } from "./Button";
import { messageOf } from "./format";
import { TONE_ICONS } from "./States";

interface Toast {
  text: string;
  tone: Tone;
}

let show: ((toast: Toast) => void) | undefined;

/** Tells of something that has just happened. */
export const toast = (text: string, tone: Tone = "ok") => show?.({ text, tone });
export const toastError = (error: unknown) => toast(messageOf(error), "danger");

/** Where toasts appear. A page has one. */
export function Toasts() {
  const [toasts, setToasts] = useState<Toast[]>([]);
  const dismiss = (gone: Toast) => setToasts((all) => all.filter((other) => other !== gone));
  useLayoutEffect(() => {
    show = (added) => {
      setToasts((all) => [...all.filter((other) => other.text !== added.text).slice(-2), added]);
      setTimeout(() => dismiss(added), added.tone === "ok" ? 4000 : 12000);
    };
  }, []);
  return (
    <div class="toasts" aria-live="polite">
      {toasts.map((shown) => {
        const Icon = TONE_ICONS[shown.tone];
        return (
          <div key={shown.text} class={`toast row tone-${shown.tone}`}>
            <Icon />
            <span class="grow">{shown.text}</span>
            <IconButton small icon={X} label="Dismiss" onClick={() => dismiss(shown)} />
          </div>
        );
      })}
    </div>
  );
}

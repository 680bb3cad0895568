import { ArrowDown } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../ui";
import { EntryList } from "./EntryList";
import type { Chat } from "./fold";

const NEAR = 24; // pixels from the end that still count as being there
const FAR = 160;

interface TranscriptProps {
  chat: Chat;
  label?: string;
  from?: number;
  /** Opens at the first message rather than the latest. */
  atTop?: boolean;
  /** An entry to go to. A new object goes there again. */
  jump?: { index: number };
}

/** Scrolls a chat, and follows its end only while the reader is there. */
export function Transcript({ chat, label = "Transcript", from, atTop, jump }: TranscriptProps) {
  const ref = useRef<HTMLDivElement>(null);
  const reader = useRef({ following: !atTop, top: 0 }).current;
  const [away, setAway] = useState(false);

  const gap = (box: HTMLElement) => box.scrollHeight - box.clientHeight - box.scrollTop;

  function notice(box: HTMLElement) {
    const moved = box.scrollTop - reader.top;
    if (moved < 0 && gap(box) > 2) reader.following = false;
    else if (moved > 0 && gap(box) < NEAR) reader.following = true;
    reader.top = box.scrollTop;
    setAway(!reader.following && gap(box) > FAR);
  }

  function toEnd(box: HTMLElement) {
    box.scrollTop = box.scrollHeight;
    reader.top = box.scrollTop;
    reader.following = true;
    setAway(false);
  }

  useLayoutEffect(() => {
    const box = ref.current as HTMLElement;
    const watcher = new ResizeObserver(() => {
      if (reader.following || (!atTop && gap(box) < 2)) toEnd(box);
      else setAway(gap(box) > FAR);
    });
    watcher.observe(box);
    watcher.observe(box.firstElementChild as Element);
    return () => watcher.disconnect();
  }, []);

  useLayoutEffect(() => {
    const entry = jump && ref.current?.querySelector<HTMLElement>(`[data-entry="${jump.index}"]:not(.nested *)`);
    if (!entry) return;
    reader.following = false;
    entry.scrollIntoView({ block: "start" });
    entry.focus({ preventScroll: true });
  }, [jump]);

  // Whatever the reader opens stays where they clicked.
  function onClick(event: MouseEvent) {
    if ((event.target as Element).closest(".fold-summary[aria-expanded=false]")) reader.following = false;
  }

  function latest() {
    toEnd(ref.current as HTMLElement);
    ref.current?.focus();
  }

  return (
    <div class="transcript">
      <div
        ref={ref}
        class="transcript-scroll"
        role="region"
        aria-label={label}
        tabIndex={0}
        onScroll={(event) => notice(event.currentTarget)}
        onWheel={(event) => event.deltaY < 0 && event.currentTarget.scrollTop > 0 && (reader.following = false)}
        onClickCapture={onClick}
      >
        <EntryList chat={chat} from={from} wanted={jump?.index} />
      </div>
      {away && (
        <Button small icon={ArrowDown} class="transcript-latest" onClick={latest}>
          Latest
        </Button>
      )}
    </div>
  );
}

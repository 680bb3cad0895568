// What to do when the file has changed under the editor.
import { useEffect } from "preact/hooks";
import { api } from "../api";
import { Button, Dialog, Failure, Notice, toast, useAction } from "../ui";
import { Draft } from "./draft";
import { freeFile } from "./freeFile";

const LOOK_EVERY_MS = 4000;

export function useDiskWatch(draft: Draft): void {
  useEffect(() => {
    // A server that cannot be reached is the frame's to report, and saving checks the version in any case.
    const look = () => document.hidden || draft.lookAtDisk().catch(() => undefined);
    const timer = setInterval(() => draft.onDisk === "gone" || look(), LOOK_EVERY_MS);
    addEventListener("focus", look);
    return () => {
      clearInterval(timer);
      removeEventListener("focus", look);
    };
  }, [draft]);
}

export function DiskNotice({ draft, onReview, onSave }: { draft: Draft; onReview: () => void; onSave?: () => void }) {
  if (!draft.onDisk) return null;
  const gone = draft.onDisk === "gone";
  return (
    <div class="editor-notice" role="alert">
      <Notice tone="warn">
        <div class="row">
          <span class="grow">
            <strong>{gone ? "This file is no longer on disk." : "This file has changed on disk."}</strong>{" "}
            {draft.dirty || gone ? "Your version is still here." : "You are looking at the earlier version."}
          </span>
          {gone ? (
            onSave && (
              <Button small onClick={onSave}>
                Save it again
              </Button>
            )
          ) : (
            <>
              <Button small onClick={onReview}>
                See what changed
              </Button>
              {!draft.dirty && (
                <Button small onClick={() => draft.loadFromDisk()}>
                  Load it
                </Button>
              )}
            </>
          )}
        </div>
      </Notice>
    </div>
  );
}

function Version({ title, text, other }: { title: string; text: string; other: string }) {
  const shared = new Set(other.split("\n"));
  const lines = text.trimEnd().split("\n");
  const first = lines.findIndex((line) => !shared.has(line));
  const show = (element: HTMLElement | null) =>
    void requestAnimationFrame(() => element?.scrollIntoView({ block: "nearest" }));
  return (
    <section class="version">
      <h3>{title}</h3>
      <pre tabIndex={0} role="group" aria-label={title}>
        {lines.map((line, index) =>
          shared.has(line) ? (
            <span key={index}>
              {line}
              {"\n"}
            </span>
          ) : (
            <mark key={index} ref={index === first ? show : undefined}>
              {line}
              {"\n"}
            </mark>
          ),
        )}
      </pre>
    </section>
  );
}

interface ConflictProps {
  draft: Draft;
  onClose: () => void;
  /** Absent where nothing can be saved. */
  onCopied?: (file: string) => void;
}

export function ConflictDialog({ draft, onClose, onCopied }: ConflictProps) {
  const { busy, error, run } = useAction();
  if (!draft.onDisk || draft.onDisk === "gone") return null;
  const theirs = draft.onDisk.text;
  const load = () => {
    draft.loadFromDisk();
    onClose();
  };
  const copy = () =>
    run(async () => {
      // In the same folder, so that the code and teams that it names are still found.
      const [, stem = "", extension = ""] = /^(.*?)(\.\w+)?$/.exec(draft.saved.file) ?? [];
      const { file } = await api.saveTeam(freeFile(`${stem}-copy`, extension, await api.teams()), draft.text, null);
      toast(`Saved as ${file}`);
      onCopied?.(file);
    });
  const actions = (
    <>
      <Button variant="ghost" onClick={onClose}>
        Decide later
      </Button>
      <Button onClick={load}>Load the disk’s version</Button>
      {onCopied && (
        <Button variant="primary" busy={busy} onClick={copy}>
          Save mine as a copy
        </Button>
      )}
    </>
  );
  return (
    <Dialog wide title="This file has changed on disk" onClose={onClose} actions={actions}>
      <p>Nothing has been overwritten. If you load the disk’s version, Undo brings yours back.</p>
      <div class="versions">
        <Version title="On disk" text={theirs} other={draft.text} />
        <Version title="Yours" text={draft.text} other={theirs} />
      </div>
      <Failure error={error} />
    </Dialog>
  );
}

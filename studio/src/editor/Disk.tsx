// What to do when the file has changed under the editor, or the user is about to leave it unsaved.
import { useState } from "preact/hooks";
import { api } from "../api";
import { Button, Dialog, Notice, toast, toastError } from "../ui";
import type { Draft } from "./draft";
import { freeFile } from "./NewTeam";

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
  const [busy, setBusy] = useState(false);
  if (!draft.onDisk || draft.onDisk === "gone") return null;
  const theirs = draft.onDisk.text;
  const load = () => {
    draft.loadFromDisk();
    onClose();
  };
  async function copy() {
    setBusy(true);
    try {
      // In the same folder, so that the code and teams that it names are still found.
      const [, stem = "", extension = ""] = /^(.*?)(\.\w+)?$/.exec(draft.saved.file) ?? [];
      const { file } = await draft.saveAs(freeFile(`${stem}-copy`, extension, await api.teams()));
      toast(`Saved as ${file}`);
      onCopied?.(file);
    } catch (error) {
      toastError(error);
      setBusy(false);
    }
  }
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
    </Dialog>
  );
}

export function LeavingDialog({ onStay, onLeave, onSave }: Record<"onStay" | "onLeave" | "onSave", () => void>) {
  const actions = (
    <>
      <Button variant="ghost" onClick={onLeave}>
        Discard changes
      </Button>
      <Button autofocus onClick={onStay}>
        Keep editing
      </Button>
      <Button variant="primary" onClick={onSave}>
        Save and leave
      </Button>
    </>
  );
  return (
    <Dialog title="Leave without saving?" onClose={onStay} actions={actions}>
      <p>This team has changes that are not in its file yet.</p>
    </Dialog>
  );
}

import { FileDown } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { api } from "../api";
import { useSession } from "../session";
import { messageOf, toast } from "../ui";
import { ImportReport, type Outcome } from "./ImportReport";

/** Whether files are being dragged over the page. Left alone, a browser would leave the page to show a dropped one. */
function useDrop(onFiles: (files: File[]) => void): boolean {
  const [depth, setDepth] = useState(0);
  useLayoutEffect(() => {
    const control = new AbortController();
    const on = (name: "dragenter" | "dragleave" | "dragover" | "drop", act?: (data: DataTransfer) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        act?.(event.dataTransfer);
      };
      addEventListener(name, listener, { signal: control.signal });
    };
    on("dragenter", () => setDepth((now) => now + 1));
    on("dragleave", () => setDepth((now) => Math.max(0, now - 1)));
    on("dragover");
    on("drop", (data) => {
      setDepth(0);
      onFiles([...data.files]);
    });
    return () => control.abort();
  }, [onFiles]);
  return depth > 0;
}

async function imported(file: File): Promise<Outcome> {
  try {
    // Reading it first tells a folder, or a file that has gone, from a server that is down.
    await file.slice(0, 1).arrayBuffer();
    return { source: file.name, teams: await api.importFile(file) };
  } catch (error) {
    const unread = error instanceof DOMException;
    return { source: file.name, teams: [], error: unread ? "It cannot be read as a file." : messageOf(error) };
  }
}

/** Imports files that are chosen or dropped. `view` holds the file input, the drop target and the report. */
export function useImport(onImported: () => void) {
  const { editing } = useSession();
  const input = useRef<HTMLInputElement>(null);
  const [busy, setBusy] = useState(false);
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);

  async function take(files: File[]) {
    if (!editing) return toast("This server is read-only, so nothing can be imported.", "warn");
    setBusy(true);
    const done = [];
    for (const file of files) done.push(await imported(file));
    if (input.current) input.current.value = ""; // lets the same file be chosen again
    setBusy(false);
    setOutcomes(done);
    onImported();
  }

  const dragging = useDrop(take);
  const view = (
    <>
      <input
        ref={input}
        type="file"
        accept=".waldiez,.json"
        multiple
        hidden
        onChange={(event) => take([...(event.currentTarget.files ?? [])])}
      />
      {dragging && (
        <div class="drop">
          <FileDown />
          <p class="drop-title">Drop to import</p>
          <p>A Waldiez flow, or an AutoGen Studio team or gallery. None of its code is run.</p>
        </div>
      )}
      {outcomes.length > 0 && <ImportReport outcomes={outcomes} onClose={() => setOutcomes([])} />}
    </>
  );
  return { view, busy, choose: () => input.current?.click() };
}

import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button, IconButton } from "./Button";
import { classes } from "./classes";

interface DialogProps {
  title: string;
  onClose: () => void;
  actions?: ComponentChildren;
  wide?: boolean;
  children: ComponentChildren;
}

/** Unless something asks for the focus, a browser gives it to the close button. */
function focusContent(body: HTMLElement): void {
  body.tabIndex = body.scrollHeight > body.clientHeight ? 0 : -1;
  if (document.activeElement?.matches("[autofocus]")) return;
  (body.querySelector<HTMLElement>(".input:enabled") ?? body).focus();
}

/** Open for as long as it is rendered. The focus goes back to where it was. */
export function Dialog({ title, onClose, actions, wide, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const body = useRef<HTMLDivElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    if (body.current) focusContent(body.current);
    return () => dialog?.close();
  }, []);
  const cancel = (event: Event) => {
    event.preventDefault();
    onClose();
  };
  return (
    <dialog ref={ref} class={classes("dialog", wide && "dialog-wide")} aria-labelledby={id} onCancel={cancel}>
      <div class="dialog-head row">
        <h2 id={id} class="grow">
          {title}
        </h2>
        <IconButton small icon={X} label="Close" onClick={onClose} />
      </div>
      <div ref={body} class="dialog-body stack">
        {children}
      </div>
      {actions && <div class="dialog-actions row">{actions}</div>}
    </dialog>
  );
}

/** Asks before something that cannot be undone. `action` names it: "Delete". */
export function Confirm({
  action,
  onConfirm,
  busy,
  ...dialog
}: Omit<DialogProps, "actions"> & { action: string; onConfirm: () => void; busy?: boolean }) {
  const actions = (
    <>
      <Button autofocus onClick={dialog.onClose}>
        Cancel
      </Button>
      <Button variant="danger" busy={busy} onClick={onConfirm}>
        {action}
      </Button>
    </>
  );
  return <Dialog {...dialog} actions={actions} />;
}

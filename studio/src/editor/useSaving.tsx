import { useState } from "preact/hooks";
import { href, navigate } from "../router";
import { toastError } from "../ui";
import { ConflictDialog, DiskNotice, useDiskWatch } from "./Disk";
import { Draft } from "./draft";
import { LeavingDialog, useLeaving } from "./Leaving";
import { useShortcuts } from "./useShortcuts";

/** Keeps a draft and its file together. `notice` and `dialogs` say when that needs the user. */
export function useSaving(draft: Draft, editing: boolean) {
  const [reviewing, setReviewing] = useState(false);
  const leaving = useLeaving(draft);
  async function save(): Promise<boolean> {
    try {
      const saved = await draft.save();
      setReviewing(!saved);
      return saved;
    } catch (error) {
      toastError(error);
      return false;
    }
  }
  useDiskWatch(draft);
  useShortcuts(draft, save, editing);

  const notice = <DiskNotice draft={draft} onReview={() => setReviewing(true)} onSave={editing ? save : undefined} />;
  const dialogs = (
    <>
      {reviewing && (
        <ConflictDialog
          draft={draft}
          onClose={() => setReviewing(false)}
          onCopied={editing ? (file) => leaving.go(() => navigate(href.team(file))) : undefined}
        />
      )}
      {leaving.asking && (
        <LeavingDialog
          onStay={leaving.stay}
          onLeave={() => leaving.go()}
          onSave={async () => ((await save()) ? leaving.go() : leaving.stay())}
        />
      )}
    </>
  );
  return { save, notice, dialogs };
}

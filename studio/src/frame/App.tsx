import { Eye, LogOut, Unplug } from "lucide-preact";
import type { Session } from "../api";
import { href } from "../router";
import { SessionContext } from "../session";
import { Badge, Button, EmptyState, ErrorState, IconButton, Loading, Logo, Toasts } from "../ui";
import { Pages } from "./Pages";
import { SignIn } from "./SignIn";
import { ThemeMenu } from "./ThemeMenu";
import { useAccess, type Access } from "./useAccess";
import "./frame.css";

export function App() {
  const access = useAccess();
  const { session, state } = access;
  const locked = state === "signed_out" || state === "refused";
  return (
    <>
      <Bar session={locked ? undefined : session} onSignOut={access.signOut} />
      {session && state === "unreachable" && (
        <p class="frame-banner row" role="alert">
          <Unplug />
          <span>
            <strong>The server cannot be reached.</strong> Trying again…
          </span>
        </p>
      )}
      {(locked || !session) && (
        <main class="frame-page">
          <Gate access={access} />
        </main>
      )}
      {/* Only hidden, so that unsaved work outlives a server that comes back with a new token. */}
      {session && (
        <SessionContext.Provider value={session}>
          <Pages hidden={locked} />
        </SessionContext.Provider>
      )}
      <Toasts />
    </>
  );
}

function Bar({ session, onSignOut }: { session?: Session; onSignOut: () => void }) {
  return (
    <header class="frame-bar row">
      <a class="frame-brand row" href={href.home} aria-label="moot home">
        <Logo />
        moot
      </a>
      {session?.folder && <span class="frame-folder truncate">{session.folder}</span>}
      <span class="grow" />
      {session && !session.editing && (
        <Badge icon={Eye} title="Teams can be run here, but not changed">
          Read-only
        </Badge>
      )}
      <ThemeMenu />
      {session && <IconButton icon={LogOut} label="Sign out" onClick={onSignOut} />}
    </header>
  );
}

/** What stands in for the pages until the server has let the visitor in. */
function Gate({ access: { state, error, signIn, retry } }: { access: Access }) {
  if (state === "signed_out" || state === "refused") return <SignIn refused={state === "refused"} onToken={signIn} />;
  if (state === "unreachable") {
    return (
      <EmptyState
        icon={Unplug}
        tone="warn"
        title="The server cannot be reached"
        actions={<Button onClick={retry}>Try now</Button>}
      >
        Check that <code>moot serve</code> is still running. This page will go on by itself once it is back.
      </EmptyState>
    );
  }
  return error ? <ErrorState error={error} onRetry={retry} /> : <Loading />;
}

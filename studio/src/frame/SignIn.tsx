import { useState } from "preact/hooks";
import { tokenIn } from "../token";
import { Button, Field, Input, Logo, useAction } from "../ui";

export function SignIn({ problem, onToken }: { problem?: string; onToken: (token: string) => Promise<void> }) {
  const [text, setText] = useState("");
  const { busy, run } = useAction();

  function submit(event: Event) {
    event.preventDefault();
    void run(() => onToken(tokenIn(text) ?? text.trim()));
  }

  return (
    <form class="sign-in card" onSubmit={submit}>
      <Logo size={40} />
      <div class="stack">
        <h1>Sign in to moot</h1>
        <p>
          Open the link that <code>moot serve</code> printed when it started, or paste it here. If you set{" "}
          <code>MOOT_TOKEN</code>, paste that instead.
        </p>
      </div>
      <Field label="Link or token" error={busy ? null : problem}>
        <Input type="password" autocomplete="off" autofocus required pattern=".*\S.*" value={text} onValue={setText} />
      </Field>
      <Button type="submit" variant="primary" busy={busy}>
        Sign in
      </Button>
    </form>
  );
}

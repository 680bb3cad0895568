import { useState } from "preact/hooks";

export interface Action {
  busy: boolean;
  error?: unknown;
  run: (job: () => Promise<unknown>) => Promise<void>;
}

/** Does one thing at a time, and keeps what went wrong until the next. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  async function run(job: () => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await job();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
  }
  return { ...state, run };
}

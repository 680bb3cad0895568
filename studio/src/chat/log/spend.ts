import type { Usage } from "../../types";

/** What something used. `usd` covers only the calls whose price is known. */
export interface Spend {
  calls: number;
  tokens: number;
  usd: number;
  unpriced: boolean;
  seconds: number;
}

export const NOTHING: Spend = { calls: 0, tokens: 0, usd: 0, unpriced: false, seconds: 0 };

export function spendOf(usage: Usage, seconds: number): Spend {
  return {
    calls: usage.calls ?? 0,
    tokens: (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0),
    usd: usage.usd ?? 0,
    unpriced: usage.usd === undefined && Boolean(usage.calls ?? usage.input_tokens ?? usage.output_tokens),
    seconds,
  };
}

export function plus(a: Spend, b: Spend): Spend {
  return {
    calls: a.calls + b.calls,
    tokens: a.tokens + b.tokens,
    usd: a.usd + b.usd,
    unpriced: a.unpriced || b.unpriced,
    seconds: a.seconds + b.seconds,
  };
}

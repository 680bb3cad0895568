import type { Usage } from "../types";
import { duration, money, plural } from "../ui";

/** What something used. `usd` covers only the calls whose price is known. */
export interface Spend {
  calls: number;
  tokens: number;
  cached: number;
  usd: number;
  unpriced: boolean;
  seconds: number;
}

export const NOTHING: Spend = { calls: 0, tokens: 0, cached: 0, usd: 0, unpriced: false, seconds: 0 };

export function spendOf(usage: Usage, seconds: number): Spend {
  return {
    calls: usage.calls ?? 0,
    tokens: (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0),
    cached: usage.cached_tokens ?? 0,
    usd: usage.usd ?? 0,
    unpriced: usage.usd === null,
    seconds,
  };
}

export function plus(a: Spend, b: Spend): Spend {
  return {
    calls: a.calls + b.calls,
    tokens: a.tokens + b.tokens,
    cached: a.cached + b.cached,
    usd: a.usd + b.usd,
    unpriced: a.unpriced || b.unpriced,
    seconds: a.seconds + b.seconds,
  };
}

/** A price that is not known is never written as zero. */
export function cost({ usd, unpriced }: Spend): string {
  if (!unpriced) return money(usd);
  return usd ? `over ${money(usd)}` : money(null);
}

export const spending = (spend: Spend) =>
  [duration(spend.seconds), plural(spend.tokens, "token"), cost(spend)].join(" · ");

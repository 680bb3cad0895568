import type { Report } from "../../types";
import { classes, count, duration, money } from "../../ui";
import { Chat } from "../log/fold";
import { cost } from "./wording";
import "./meters.css";

export type Budgets = Report["budgets"];

interface MeterProps {
  name: string;
  value: string;
  used: number;
  limit?: number | null;
  text: (amount: number) => string;
  /** What was used is only partly known. */
  unsure?: boolean;
}

function Meter({ name, value, used, limit, text, unsure }: MeterProps) {
  const part = limit ? Math.min(1, used / limit) : 0;
  return (
    <div class={classes("meter", part >= 0.8 && "meter-low")}>
      <dt>{name}</dt>
      <dd class="meter-value truncate">{value}</dd>
      {limit != null && (
        <dd
          class="meter-left"
          title={unsure ? "Calls with no known price do not count against the budget." : undefined}
        >
          <span class="gauge">
            <span style={{ width: `${100 * part}%` }} />
          </span>
          {unsure ? `limit ${text(limit)}` : `${text(Math.max(0, limit - used))} left`}
        </dd>
      )}
    </div>
  );
}

/** What the chat has used, and what is left of each budget. */
export function Meters({ chat, budgets }: { chat: Chat; budgets?: Budgets }) {
  const { total, seconds } = chat;
  return (
    <dl class="meters numeric">
      <Meter name="Turns" value={count(chat.turns)} used={chat.spell} limit={budgets?.max_turns} text={count} />
      <Meter name="Tokens" value={count(total.tokens)} used={total.tokens} limit={budgets?.tokens} text={count} />
      <Meter
        name="Cost"
        value={cost(total)}
        used={total.usd}
        limit={budgets?.usd}
        text={money}
        unsure={total.unpriced}
      />
      <Meter name="Time" value={duration(seconds)} used={seconds} limit={budgets?.seconds} text={duration} />
    </dl>
  );
}

import type { Reason } from "../types";
import type { By } from "./events";

/** Each way of choosing: its name, and what it means. */
export const METHODS: Record<By, [string, string]> = {
  first: ["First speaker", "The team names who opens the chat."],
  handoff: ["Handoff", "A handoff comes before any rule or model."],
  rule: ["Rule", "One of the team's rules held."],
  mention: ["Mention", "The last message addressed one candidate by name."],
  only: ["No contest", "With one candidate, nobody needed to be asked."],
  auto: ["Model", "The manager's model read the chat and chose."],
  learned: ["Learned", "Decided on this machine, from descriptions, examples and earlier decisions."],
  round_robin: ["Round robin", "Candidates take turns, in the team's order."],
  random: ["Random", "A seeded draw among the candidates."],
  manual: ["By hand", "A person chose."],
  function: ["Function", "The team's own code chose."],
  stall: ["Stall", "The chat was going in circles, so the manager redirected it. A second stall ends it."],
  otherwise: ["Otherwise", "Nothing else decided, so the team's last resort applied."],
};

/** What each ending means, and what to do about it. */
export const ENDINGS: Record<Reason, string> = {
  says: "A stop rule listens for that word.",
  after: "A stop rule ends the chat after that member's turn.",
  when: "A stop rule's condition came true.",
  function: "A stop rule in the team's own code held.",
  done: "The manager judged the work done.",
  end: "The floor went to nobody, which ends the chat.",
  max_turns: "The work may not be done. A new message gives the team as many turns again.",
  budget: "The work may not be done. To go on, raise the team's budget and resume.",
  stalled: "The members kept repeating themselves. A new message may get them moving.",
  dead_end: "The team's routing has no way on from here. Mend it, then resume.",
  cancelled: "The work may not be done. The chat can be resumed.",
  error: "Everything so far is kept, and the chat can be resumed.",
};

/** Reasons often begin with a member's name, so their letter case is left alone. */
export const sentence = (text: string) => (/[.!?]$/.test(text) ? text : `${text}.`);

import type { Opening } from "../chat/Start";
import { get } from "./file/paths";
import { isTable, plain, type Table, textsOf } from "./file/values";

export function openingOf(team: Table): Opening {
  const variables = get(team, ["variables"]);
  return {
    variables: new Map(isTable(variables) ? [...variables].map(([name, value]) => [name, plain(value)]) : []),
    example: textsOf(get(team, ["examples"]))[0],
  };
}

// Reads and changes a team by the paths that `moot check` uses, whichever way the file spells them.
import {
  isCollection,
  isTable,
  keyword,
  listOf,
  type Maybe,
  nameOf,
  type Path,
  type Table,
  table,
  textOf,
  textsOf,
  type Value,
} from "./values";

/** What stands at a place. `keys` are moot's own words, while `each` is for the user's names and for lists. */
interface Role {
  keys?: () => Record<string, Role>;
  each?: () => Role;
  /** The mapping that a bare word stands for, and the way back where there is one. */
  long?: (text: string) => Table;
  short?: (value: Table) => Maybe;
}

const RECORD: Role = { keys: () => ({}) };
const DATA: Role = { each: () => DATA };
const many = (role: Role): Role => ({ each: () => role });

function standsFor(key: string): Role {
  return {
    ...RECORD,
    long: (text) => table({ [key]: text }),
    short: (value) => (value.size === 1 ? value.get(key) : undefined),
  };
}

const MODEL: Role = {
  keys: () => ({ fallback: many(MODEL), headers: DATA, options: DATA }),
  long(text) {
    const [provider, ...name] = text.split(":");
    return table({ provider, name: name.join(":") || undefined });
  },
  short(value) {
    const onlyNamed = value.has("provider") && value.size === (value.has("name") ? 2 : 1);
    return onlyNamed ? [value.get("provider"), value.get("name")].map(textOf).filter(Boolean).join(":") : undefined;
  },
};
const SELECTOR: Role = {
  keys: () => ({ set: DATA }),
  long: (word) => table({ [word]: null }),
  short: (value) => (value.size === 1 && [...value.values()][0] === null ? [...value.keys()][0] : undefined),
};
const MANAGER: Role = { keys: () => ({ model: MODEL, select: many(SELECTOR), transitions: DATA }) };
const MEMBERS: Role = { each: () => TEAM };
const SECRETS: Role = { each: () => DATA };
// A member may be a team, so one role serves for both.
const TEAM: Role = {
  ...standsFor("instructions"),
  keys: () => ({
    members: MEMBERS,
    manager: MANAGER,
    model: MODEL,
    models: many(MODEL),
    variables: DATA,
    secrets: SECRETS,
    handoffs: many(standsFor("to")),
    tools: many(standsFor("function")),
  }),
};

function childRole(role: Role, step: string | number): Role {
  if (role.each) return role.each();
  return new Map(Object.entries(role.keys?.() ?? {})).get(String(step)) ?? RECORD;
}

function longhand(value: Maybe, role: Role): Maybe {
  if (value == null || isTable(value)) return value;
  if (role === SECRETS) return new Map(textsOf(value).map((name) => [name, name]));
  return role.long && !Array.isArray(value) ? role.long(textOf(value)) : value;
}

function keyIn(entries: Table, step: string, role: Role): string {
  if (entries.has(step)) return step;
  return [...entries.keys()].find((key) => (role.keys ? keyword(key) : nameOf(key)) === step) ?? step;
}

const listedName = (member: Value): string => nameOf(child(member, "name", RECORD));

/** A list of members is addressed by name, as a mapping of them is. */
function indexIn(value: Maybe, step: string | number, role: Role): number | null {
  if (typeof step === "number") return step;
  if (role !== MEMBERS || !Array.isArray(value)) return null;
  const index = value.map(listedName).indexOf(step);
  return index < 0 ? value.length : index;
}

function child(value: Maybe, step: string | number, role: Role): Maybe {
  const index = indexIn(value, step, role);
  if (index !== null) return listOf(value)[index];
  const entries = longhand(value, role);
  return isTable(entries) ? entries.get(keyIn(entries, step as string, role)) : undefined;
}

function walk(team: Table, path: Path): [Maybe, Role] {
  return path.reduce<[Maybe, Role]>(
    ([value, role], step) => [child(value, step, role), childRole(role, step)],
    [team, TEAM],
  );
}

export const get = (team: Table, path: Path): Maybe => walk(team, path)[0];

/** The keys at a path, with moot's own in their usual spelling. */
export function keysAt(team: Table, path: Path): string[] {
  const [value, role] = walk(team, path);
  if (role === MEMBERS && Array.isArray(value)) return value.map(listedName).filter(Boolean);
  const entries = longhand(value, role);
  if (!isTable(entries)) return [];
  return [...entries.keys()].map((key) =>
    role.keys && !/^(x-|\$)/.test(key) ? keyword(key) : role === MEMBERS ? nameOf(key) : key,
  );
}

/** The team with `wanted` at the path, or without that entry if it is undefined. */
export function put(team: Table, path: Path, wanted: Maybe): Table {
  if (wanted === undefined && get(team, path) === undefined) return team;
  return (changed(team, TEAM, path, wanted) ?? new Map()) as Table;
}

function changed(value: Maybe, role: Role, [step, ...rest]: Path, wanted: Maybe): Maybe {
  if (step === undefined) return wanted;
  const inner = changed(child(value, step, role), childRole(role, step), rest, wanted);
  const index = indexIn(value, step, role);
  if (index !== null) {
    const items = [...listOf(value)];
    items.splice(index, 1, ...(inner === undefined ? [] : [inner]));
    return !Array.isArray(value) && value != null && items.length === 1 ? items[0] : items;
  }
  const old = longhand(value, role);
  const entries: Table = new Map(isTable(old) ? old : []);
  const key = keyIn(entries, step as string, role);
  // An emptied mapping goes too, unless its key means something by being there.
  const needed = role.each || role === SELECTOR || key === "mcp" || key === "members";
  const emptied = rest.length > 0 && isTable(inner) && !inner.size;
  if (inner === undefined || (emptied && !needed)) entries.delete(key);
  else entries.set(key, emptied && role === SELECTOR && key !== "set" ? null : inner);
  if (emptied && key === "set") entries.delete(key);
  const short = role !== TEAM || (value != null && !isTable(value)) ? role.short?.(entries) : undefined;
  return short != null && !isCollection(short) && (!isTable(value) || role === SELECTOR) ? short : entries;
}

/** Renames a key of the user's own, in its place. */
export function rekey(team: Table, path: Path, from: string, to: string): Table {
  const [value, role] = walk(team, path);
  const entries = longhand(value, role);
  if (!isTable(entries)) return team;
  const old = keyIn(entries, from, role);
  return put(team, path, new Map([...entries].map(([key, item]) => [key === old ? to : key, item])));
}

/** Swaps an entry of a list or a mapping with its neighbour. */
export function move(team: Table, path: Path, from: number, by: -1 | 1): Table {
  const swapped = <T>(items: T[]): T[] =>
    items.map((item, at) => items[at === from ? from + by : at === from + by ? from : at] ?? item);
  const value = get(team, path);
  return put(team, path, isTable(value) ? new Map(swapped([...value])) : swapped(listOf(value)));
}

export function insert(team: Table, path: Path, item: Value, index = Infinity): Table {
  const items = listOf(get(team, path));
  return put(team, path, [...items.slice(0, index), item, ...items.slice(index)]);
}

/** The paths of a list's entries. */
export const entriesAt = (team: Table, path: Path): Path[] =>
  listOf(get(team, path)).map((_, index) => [...path, index]);

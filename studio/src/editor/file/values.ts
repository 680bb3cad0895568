// What a team file holds, as plain data.
import { type Document, isAlias, isMap, isScalar, isSeq, type Pair, parseDocument } from "yaml";

/** A number or boolean in an unusual spelling, such as `007`. moot reads it as typed wherever it expects text. */
export class Spelled {
  constructor(readonly source: string) {}
}

// A Map, since an object would put a member named "2" before one named "a".
export type Table = Map<string, Value>;
export type Value = string | number | boolean | null | Spelled | Value[] | Table;
export type Maybe = Value | undefined;
export type Path = readonly (string | number)[];

export const isTable = (value: Maybe): value is Table => value instanceof Map;
export const isCollection = (value: Maybe): value is Table | Value[] => isTable(value) || Array.isArray(value);

/** A mapping of those entries that have a value. */
export function table(entries: Record<string, Maybe>): Table {
  return new Map(Object.entries(entries).filter((entry): entry is [string, Value] => entry[1] !== undefined));
}

export function textOf(value: Maybe): string {
  if (value instanceof Spelled) return value.source;
  return value == null || isCollection(value) ? "" : String(value);
}

export const listOf = (value: Maybe): Value[] => (value == null ? [] : Array.isArray(value) ? value : [value]);
export const textsOf = (value: Maybe): string[] => listOf(value).map(textOf);

/** One of moot's own words, however it was typed: `Round Robin` is `round_robin`. */
export const keyword = (text: string): string =>
  text
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, "_");

export function flagOf(value: Maybe): boolean | undefined {
  const word = keyword(textOf(value));
  return /^(true|yes|on)$/.test(word) ? true : /^(false|no|off)$/.test(word) ? false : undefined;
}

/** The value as JSON has it. */
export function plain(value: Value): unknown {
  if (Array.isArray(value)) return value.map(plain);
  if (isTable(value)) return Object.fromEntries([...value].map(([key, item]) => [key, plain(item)]));
  if (!(value instanceof Spelled)) return value;
  return flagOf(value) ?? (Number.isFinite(Number(value.source)) ? Number(value.source) : value.source);
}

export const nameOf = (value: Maybe): string => textOf(value).replace(/^(user|end)$/i, (word) => word.toLowerCase());
export const namesOf = (value: Maybe): string[] => listOf(value).map(nameOf);

export function same(a: Maybe, b: Maybe, ordered = true): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => same(item, b[index], ordered));
  }
  if (isTable(a) && isTable(b)) {
    if (ordered && !same([...a.keys()], [...b.keys()])) return false;
    return a.size === b.size && [...a].every(([key, item]) => same(item, b.get(key), ordered));
  }
  return a instanceof Spelled && b instanceof Spelled ? a.source === b.source : a === b;
}

export const startsWith = (path: Path, start: Path): boolean => start.every((step, at) => step === path[at]);
export const samePath = (a: Path, b: Path): boolean => a.length === b.length && startsWith(a, b);

export const parse = (text: string): Document.Parsed => parseDocument(text, { keepSourceTokens: true });

export const isMerge = (pair: Pair): boolean => isScalar(pair.key) && pair.key.type === "PLAIN" && keyOf(pair) === "<<";
export const keyOf = (pair: Pair): string => (isScalar(pair.key) ? (pair.key.source ?? "") : String(pair.key));

const DANGLING = new Spelled("*");
const MOST_VALUES = 200_000; // well above the server's limit: it only keeps aliases from freezing the page
const MOST_DEPTH = 100;

/** A node's value, with aliases and merge keys spelled out. */
export function valueOf(doc: Document, root: unknown): Value {
  let count = 0;
  const read = (node: unknown, depth: number): Value => {
    if (++count > MOST_VALUES || depth > MOST_DEPTH) throw new RangeError("too many values");
    if (isAlias(node)) return read(node.resolve(doc) ?? DANGLING, depth + 1);
    if (isSeq(node)) return node.items.map((item) => read(item, depth + 1));
    if (isMap(node)) return mapping(node.items, depth + 1);
    if (!isScalar(node)) return node === DANGLING ? DANGLING : null;
    const value = node.value as string | number | boolean | null;
    const usual = value === null || typeof value === "string" || String(value) === node.source;
    return usual ? value : new Spelled(node.source ?? "");
  };
  const mapping = (pairs: Pair[], depth: number): Table => {
    const own = new Set(pairs.map(keyOf));
    const entries: Table = new Map();
    for (const pair of pairs) {
      const value = read(pair.value, depth);
      if (!isMerge(pair) || !listOf(value).every(isTable)) entries.set(keyOf(pair), value);
      else
        for (const [key, item] of (listOf(value) as Table[]).flatMap((one) => [...one])) {
          if (!own.has(key) && !entries.has(key)) entries.set(key, item);
        }
    }
    return entries;
  };
  return read(root, 0);
}

/** The text's value, or undefined if it is not YAML. */
export function readValue(text: string): Maybe {
  try {
    const doc = parse(text);
    return doc.errors.length ? undefined : valueOf(doc, doc.contents);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

export function readTeam(text: string): Table | undefined {
  const value = readValue(text);
  return value === null ? new Map() : isTable(value) ? value : undefined;
}

import { asTyped, hasPart } from "../format";
import type { Names } from "./names";
import type {
  EventDetails,
  IntervalStatistics,
  Item,
  Layout,
  ListedName,
  Matches,
  Place,
  Span,
} from "./protocol";

export type Parameters = Record<string, string | number>;

/** Where the page gets its answers: from igt view, or from the file itself. */
export interface Source {
  readonly isFile: boolean;
  /** Null where a file has no such answer. */
  ask<Answer>(route: string, parameters?: Parameters): Promise<Answer | null>;
  /** It sees to it that `names` has those of all that it gives. */
  events(doc: number, layout: Layout, names: Names): Promise<EventSource>;
}

export interface EventSource {
  /** Above 0 where events closer than this are no longer told apart. */
  readonly grain: number;
  items(rows: number[], span: Span, grain: number, search?: string): Promise<Item[][]>;
  event(place: Place): Promise<EventDetails | null>;
  matches(text: string): Promise<Matches>;
  find(text: string, from: Place, back: boolean): Promise<Item | undefined>;
  /** How many matches come before the place. */
  rank(text: string, of: Place): Promise<number>;
  interval(span: Span): Promise<IntervalStatistics>;
}

export function routeOf(route: string, parameters: Parameters = {}): string {
  const pairs = Object.entries(parameters).map(([key, value]) => [key, String(value)]);
  return pairs.length > 0 ? `${route}?${new URLSearchParams(pairs)}` : route;
}

/** The search for just that name, among the events of that kind where one is given. */
export const exactly = (name: string, kind?: string) => `${kind ? `${kind}:` : ""}"${name}"`;

const wholeIn = (text: string) => /^(?:([a-z]+):)?"(.+)"$/s.exec(text.trim()) ?? [];

/** Whether a search looks in lanes of a kind. */
export function kindsIn(text: string): (kind?: string) => boolean {
  const [, wanted] = wholeIn(text);
  return (kind) => !wanted || kind === wanted;
}

/** Whether a search finds a name, as in src/present/view/name_search.h. */
export function searchFor(text: string): (name?: ListedName) => boolean {
  const [, wanted, whole] = wholeIn(text);
  const part = asTyped(text.trim());
  return (listed) => {
    if (!listed) return false;
    const [, name, , , kinds, label] = listed;
    return whole
      ? name === whole && (!wanted || kinds.includes(wanted))
      : hasPart(name, part) || hasPart(label, part);
  };
}

import { hasPart, lowerCase } from "../format";
import type { EventDetails, IntervalStatistics, Item, Layout, Place, Span } from "./protocol";

export type Parameters = Record<string, string | number>;

/** Where the page gets its answers: from igt view, or from the file itself. */
export interface Source {
  readonly isFile: boolean;
  /** Null where a file has no such answer. */
  ask<Answer>(route: string, parameters?: Parameters): Promise<Answer | null>;
  events(doc: number, layout: Layout): Promise<EventSource>;
}

export interface EventSource {
  /** Above 0 where events closer than this are no longer told apart. */
  readonly grain: number;
  items(rows: number[], span: Span, grain: number): Promise<Item[][]>;
  event(place: Place): Promise<EventDetails | null>;
  find(text: string, from: Place, back: boolean): Promise<Item | undefined>;
  /** How many matches come before the place. */
  rank(text: string, of: Place): Promise<number>;
  interval(span: Span): Promise<IntervalStatistics>;
}

export function routeOf(route: string, parameters: Parameters = {}): string {
  const pairs = Object.entries(parameters).map(([key, value]) => [key, String(value)]);
  return pairs.length > 0 ? `${route}?${new URLSearchParams(pairs)}` : route;
}

/** The search for just that name. */
export const exactly = (name: string) => `"${name}"`;

/** The names that a search finds, as src/present/view/name_search.h does. */
export function namesWith(layout: Layout, text: string): Layout["names"] {
  const whole = /^"(.+)"$/s.exec(text.trim())?.[1];
  const part = lowerCase(text.trim());
  return layout.names.filter(([, name]) => (whole ? name === whole : hasPart(name, part)));
}

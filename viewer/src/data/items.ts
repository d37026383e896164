import { highestOf, lowestOf } from "./json";
import type { Item, Lane, Layout, Place, Span } from "./protocol";

const STRIDE = 9;

export function itemsIn(flat: number[]): Item[] {
  const items: Item[] = [];
  let start = 0;
  for (let i = 0; i + STRIDE <= flat.length; i += STRIDE) {
    const field = (offset: number) => flat[i + offset] ?? 0;
    start += field(0);
    items.push({
      start,
      end: start + field(1),
      count: field(2),
      lane: field(3),
      name: field(4),
      at: start + field(5),
      sum: field(6),
      low: field(7),
      high: field(8),
    });
  }
  return items;
}

export const isSample = (lane?: Lane) => lane?.kind === "running" || lane?.kind === "waiting";

export const pausesOf = (layout: Layout) =>
  new ItemList(layout.pauses.map(([start, duration]) => single(start, duration, 0, 0)));

/** How much of the span it covers. */
export const timeIn = ({ from, to }: Span, item: Item) =>
  Math.min(item.sum, Math.min(item.end, to) - Math.max(item.start, from));

export const placeOf = (item: Item): Place => ({ start: item.at, lane: item.lane });
export const comparePlaces = (a: Place, b: Place) => a.start - b.start || a.lane - b.lane;

export function single(start: number, duration: number, lane: number, name: number): Item {
  const values = { sum: duration, low: duration, high: duration };
  return { start, end: start + duration, count: 1, lane, name, at: start, ...values };
}

/** The event with the highest value, alone. */
export const topOf = (item: Item) => single(item.at, item.high, item.lane, item.name);

/** Joins those that together are shorter than the grain. They must come by their start. */
export function bundled(items: Iterable<Item>, grain: number): Item[] {
  const joined: Item[] = [];
  let last: Item | undefined;
  for (const item of items) {
    if (!last || Math.max(last.end, item.end) - last.start >= grain) {
      joined.push((last = { ...item }));
      continue;
    }
    last.end = Math.max(last.end, item.end);
    last.count += item.count;
    last.sum += item.sum;
    last.isLit ||= item.isLit;
    last.low = Math.min(last.low, item.low);
    if (item.high <= last.high) continue;
    last.high = item.high;
    last.lane = item.lane;
    last.name = item.name;
    last.at = item.at;
  }
  return joined;
}

/** The first place in 0 to `count` for which the test holds, if it holds for all later ones. */
export function firstWhere(count: number, holds: (place: number) => boolean): number {
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Items by their start, in memory. */
export class ItemList {
  private readonly reach: number[] = [];

  constructor(readonly items: Item[]) {
    let end = -Infinity;
    for (const item of items) this.reach.push((end = Math.max(end, item.end)));
  }

  meeting({ from, to }: Span): Item[] {
    const { items, reach } = this;
    const first = firstWhere(items.length, (i) => (reach[i] ?? 0) >= from);
    const end = firstWhere(items.length, (i) => (items[i]?.start ?? 0) >= to);
    return items.slice(first, end).filter((item) => item.end >= from);
  }
}

/** From the trace's first event to its last. Nothing is known of the time outside it. */
export function extentOf(lanes: Lane[]): Span {
  const from = lanes.length > 0 ? lowestOf(lanes.map((lane) => lane.start)) : 0;
  return { from, to: Math.max(from + 1, highestOf(lanes.map((lane) => lane.end))) };
}

/** It ends before it starts where they have none. */
export const commonPart = (a: Span, b: Span): Span => ({
  from: Math.max(a.from, b.from),
  to: Math.min(a.to, b.to),
});

// What src/analysis/timeline/lookups.cpp does, for the events in a single file.
import { intervalStatistics } from "./interval";
import { bundled, comparePlaces, ItemList, itemsIn, pausesOf, placeOf, topOf } from "./items";
import { sumOf } from "./json";
import type { EmbeddedEvents, Frame, Item, Layout, Place, Span } from "./protocol";
import { type EventSource, namesWith } from "./source";
import { byId, withStack } from "./stacks";

export const MOST_LINKS = 100_000;
const byStart = (a: Item, b: Item) => a.start - b.start;

export class LocalEvents implements EventSource {
  readonly grain: number;
  private readonly lanes: ItemList[];
  private readonly correlations: number[][];
  private readonly frames: Map<number, Frame>;
  private readonly pauses: ItemList;

  constructor(
    private readonly layout: Layout,
    private readonly embedded: EmbeddedEvents,
  ) {
    this.grain = embedded.grain;
    this.frames = byId(embedded.frames);
    this.pauses = pausesOf(layout);
    this.lanes = embedded.lanes.map((lane) => new ItemList(itemsIn(lane.items)));
    this.correlations = embedded.lanes.map((lane) => {
      let value = 0;
      return lane.correlations.map((change) => (value += change));
    });
  }

  async items(rows: number[], span: Span, grain: number) {
    return rows.map((number) => {
      const row = this.layout.rows[number];
      const all = (row?.lanes ?? [])
        .flatMap((lane) => bundled(this.lanes[lane]?.meeting(span) ?? [], grain))
        .sort(byStart);
      return row?.levels.some((level) => level > 0) ? all : bundled(all, grain);
    });
  }

  async event({ start, lane }: Place) {
    const list = this.lanes[lane];
    const [found] = (list?.meeting({ from: start, to: start + 1 }) ?? [])
      .filter((item) => item.at === start)
      .sort((a, b) => b.high - a.high);
    if (!list || !found) return null;
    const place = list.items.indexOf(found);
    const correlation = this.correlations[lane]?.[place] ?? 0;
    const fields = this.embedded.details[this.embedded.lanes[lane]?.details[place] ?? -1];
    if (!fields) return null;
    const links = this.links(lane, correlation);
    return { item: topOf(found), correlation, links, ...withStack(fields, this.frames) };
  }

  private links(lane: number, correlation: number): Item[] {
    const own = this.layout.lanes[lane];
    if (!own || correlation === 0) return [];
    const found = this.layout.lanes.flatMap((other, number) =>
      other.link_space !== own.link_space || (other.kind === "api") === (own.kind === "api")
        ? []
        : (this.lanes[number]?.items ?? []).filter(
            (_, i) => this.correlations[number]?.[i] === correlation,
          ),
    );
    return found.map(topOf).sort(byStart).slice(0, MOST_LINKS);
  }

  async find(text: string, from: Place, back: boolean) {
    const wanted = new Set(namesWith(this.layout, text).map(([id]) => id));
    const comesFirst = (a: Place, b: Place) => comparePlaces(a, b) * (back ? -1 : 1) < 0;
    let best: Item | undefined;
    this.lanes.forEach((list, lane) => {
      if (this.layout.lanes[lane]?.kind === "curve") return;
      for (const item of list.items) {
        if (!wanted.has(item.name) || !comesFirst(from, placeOf(item))) continue;
        if (!best || comesFirst(placeOf(item), placeOf(best))) best = item;
      }
    });
    return best && topOf(best);
  }

  async rank(text: string, of: Place) {
    const wanted = new Set(namesWith(this.layout, text).map(([id]) => id));
    const counts = (item: Item) => wanted.has(item.name) && comparePlaces(placeOf(item), of) < 0;
    const events = this.lanes.filter((_, lane) => this.layout.lanes[lane]?.kind !== "curve");
    return sumOf(events.map((list) => list.items.filter(counts).length));
  }

  async interval(span: Span) {
    return intervalStatistics(this.layout.lanes, this.lanes, this.pauses, span);
  }
}

// What src/analysis/timeline/lookups.cpp and matches.cpp do, for the events in a single file.
import { intervalStatistics } from "./interval";
import { bundled, comparePlaces, ItemList, itemsIn, pausesOf, placeOf, topOf } from "./items";
import { sumOf } from "./json";
import type {
  EmbeddedEvents,
  Frame,
  Item,
  Lane,
  Layout,
  ListedName,
  Place,
  Span,
} from "./protocol";
import { type EventSource, kindsIn, searchFor } from "./source";
import { byId, withStack } from "./stacks";

export const MOST_LINKS = 100_000;
const isWork = ({ kind }: Lane) => ["kernel", "copy", "memset", "map", "migration"].includes(kind);
const byStart = (a: Item, b: Item) => a.start - b.start;

export class LocalEvents implements EventSource {
  readonly grain: number;
  private readonly lanes: ItemList[];
  private readonly correlations: number[][];
  private readonly frames: Map<number, Frame>;
  private readonly pauses: ItemList;
  private lastSearch?: {
    text: string;
    names: ListedName[];
    isMatch: (item: Item) => boolean;
    isOfKind: (kind?: string) => boolean;
  };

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

  private search(text: string) {
    if (this.lastSearch?.text === text) return this.lastSearch;
    const finds = searchFor(text);
    const names = new Map(this.layout.names.filter((n) => finds(n)).map((n) => [n[0], n]));
    const isOfKind = kindsIn(text);
    const isMatch = ({ name, lane }: Item) => {
      const kind = this.layout.lanes[lane]?.kind;
      return names.has(name) && kind !== "curve" && isOfKind(kind);
    };
    this.lastSearch = { text, names: [...names.values()], isMatch, isOfKind };
    return this.lastSearch;
  }

  async items(rows: number[], span: Span, grain: number, search?: string) {
    const isMatch = search ? this.search(search).isMatch : undefined;
    const inLane = (lane: number) => {
      const items = this.lanes[lane]?.meeting(span) ?? [];
      return isMatch ? items.map((item) => ({ ...item, isLit: isMatch(item) })) : items;
    };
    return rows.map((number) => {
      const row = this.layout.rows[number];
      const all = (row?.lanes ?? []).flatMap((lane) => bundled(inLane(lane), grain)).sort(byStart);
      return row?.levels.some((level) => level > 0) ? all : bundled(all, grain);
    });
  }

  private entryAt({ start, lane }: Place) {
    const list = this.lanes[lane];
    const [found] = (list?.meeting({ from: start, to: start + 1 }) ?? [])
      .filter((item) => item.at === start)
      .sort((a, b) => b.high - a.high);
    if (!list || !found) return null;
    const place = list.items.indexOf(found);
    const correlation = this.correlations[lane]?.[place] ?? 0;
    const fields = this.embedded.details[this.embedded.lanes[lane]?.details[place] ?? -1];
    return fields ? { found, correlation, fields } : null;
  }

  async event({ start, lane }: Place) {
    const entry = this.entryAt({ start, lane });
    if (!entry) return null;
    const { found, correlation, fields } = entry;
    const own = this.layout.lanes[lane];
    const isLinked = (other: Lane) =>
      other.link_space === own?.link_space &&
      (own.kind === "api" ? isWork(other) : isWork(own) && other.kind === "api");
    const [links, waits] = [this.withCorrelation(correlation, isLinked), this.waits(lane, start)];
    return { item: topOf(found), correlation, links, waits, ...withStack(fields, this.frames) };
  }

  private withCorrelation(correlation: number, isWanted: (lane: Lane) => boolean): Item[] {
    const found = this.layout.lanes.flatMap((other, number) =>
      correlation === 0 || !isWanted(other)
        ? []
        : (this.lanes[number]?.items ?? []).filter(
            (_, i) => this.correlations[number]?.[i] === correlation,
          ),
    );
    return found.map(topOf).sort(byStart).slice(0, MOST_LINKS);
  }

  /** A wait begins with its collective, and has the same details. */
  private waits(lane: number, start: number): Item[] {
    const isOfWaits = (other: Lane) => other.kind === "collective";
    const { process } = this.layout.lanes[lane] ?? {};
    const own = this.entryAt({ start, lane });
    for (const [number, other] of this.layout.lanes.entries()) {
      const wait =
        isOfWaits(other) && other.process === process && this.entryAt({ start, lane: number });
      if (wait && wait.fields === own?.fields)
        return this.withCorrelation(wait.correlation, isOfWaits);
    }
    return [];
  }

  async matches(text: string) {
    const { names, isOfKind } = this.search(text);
    const count = names.every(([, , , , kinds]) => kinds.every(isOfKind))
      ? sumOf(names.map(([, , events]) => events))
      : await this.rank(text, { start: Infinity, lane: 0 });
    return { count, first_name: names[0]?.[0] };
  }

  async find(text: string, from: Place, back: boolean) {
    const { isMatch } = this.search(text);
    const comesFirst = (a: Place, b: Place) => comparePlaces(a, b) * (back ? -1 : 1) < 0;
    let best: Item | undefined;
    for (const list of this.lanes) {
      for (const item of list.items) {
        if (!isMatch(item) || !comesFirst(from, placeOf(item))) continue;
        if (!best || comesFirst(placeOf(item), placeOf(best))) best = item;
      }
    }
    return best && topOf(best);
  }

  async rank(text: string, of: Place) {
    const { isMatch } = this.search(text);
    const counts = (item: Item) => isMatch(item) && comparePlaces(placeOf(item), of) < 0;
    return sumOf(this.lanes.map((list) => list.items.filter(counts).length));
  }

  async interval(span: Span) {
    return intervalStatistics(this.layout.lanes, this.lanes, this.pauses, span);
  }
}

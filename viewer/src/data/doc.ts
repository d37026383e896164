import { extentOf, ItemList, pausesOf, single } from "./items";
import { lowestOf, numberOf, type Row, rowOf, rowsOf, textOf } from "./json";
import { Names } from "./names";
import { type ListedRows, type Listing, Pager } from "./paged";
import type {
  DocumentStatus,
  IdleGap,
  Item,
  Layout,
  ListedGaps,
  ListedIteration,
  Span,
} from "./protocol";
import type { EventSource, Source } from "./source";

/** Iterations are drawn like events, in a lane of this number. Their `name` counts from 1. */
export const ITERATION_LANE = -1;

/** The timeline of one trace. */
export class Trace {
  readonly extent: Span;
  /** When its first kernel started. */
  readonly firstKernel: number;
  readonly pauses: ItemList;
  private readonly devices: Map<number, string>;

  constructor(
    readonly doc: number,
    readonly layout: Layout,
    readonly names: Names,
    readonly events: EventSource,
    readonly iterations: ItemList,
    /** How many the report counts, of which `iterations` may be only the first. */
    readonly iterationCount: number,
    /** Why what looks like idle time may not be. Empty where it is. */
    readonly idleUnknown: string,
    readonly owner: Doc,
  ) {
    const { lanes } = layout;
    this.extent = extentOf(lanes);
    const work = lanes.filter((lane) => lane.kind === "kernel");
    this.firstKernel =
      work.length > 0 ? lowestOf(work.map((lane) => lane.start)) : this.extent.from;
    this.pauses = pausesOf(layout);
    this.devices = new Map(layout.devices);
  }

  name(id: number): string {
    return id < 0 ? "(merged in this file)" : this.names.get(id)?.[1] || "(no name)";
  }

  nameOf(item: { lane: number; name: number }): string {
    return item.lane === ITERATION_LANE ? `Iteration ${item.name}` : this.name(item.name);
  }

  iterationAt(span?: Span): Item | undefined {
    const isIt = (item: Item) => item.start === span?.from && item.end === span.to;
    return span && this.iterations.meeting(span).find(isIt);
  }

  /** The iteration that holds that time. */
  iterationOver(ns: number): Item | undefined {
    return this.iterations.meeting({ from: ns, to: ns + 1 }).at(-1);
  }

  category(id: number): string {
    return this.names.get(id)?.[3] ?? "";
  }

  /** "Rank 3", where its process is one of a job's. */
  rankOf(lane: number): string | undefined {
    const { rank } = this.layout.lanes[lane] ?? {};
    return rank === undefined ? undefined : `Rank ${rank}`;
  }

  device(id: number): string {
    return this.devices.get(id) ?? "(unknown)";
  }
}

/** A report, with its trace where there is one. */
export class Doc {
  private loading?: Promise<Trace>;
  private listed?: Promise<ListedIteration[]>;
  private gaps?: Promise<ListedGaps | null>;
  private readonly tables = new Map<string, ListedRows>();

  constructor(
    readonly source: Source,
    readonly id: number,
    readonly status: DocumentStatus,
    readonly report: Row,
    /** Where the report is a comparison with that document. */
    private readonly base?: number,
  ) {}

  static async load(source: Source, id: number, status: DocumentStatus, route = "report") {
    return new Doc(source, id, status, rowOf(await source.ask(route, { doc: id })));
  }

  get hasTrace() {
    return this.status.is_trace === true;
  }

  /** "report", "mem" and the like. */
  get kind() {
    return textOf(this.report.schema).replace(/^igt\.|\/1$/g, "");
  }

  /** Null where a file does not hold that comparison. */
  async comparedWith(base: Doc) {
    const report = await this.source.ask<Row>("diff", { doc: this.id, base: base.id });
    return report && new Doc(this.source, this.id, this.status, report, base.id);
  }

  /** One of the report's lists. Without a listing, it is the same object each time. */
  table(key: string, listing?: Listing): ListedRows {
    if (!listing) {
      const plain = this.tables.get(key) ?? this.table(key, {});
      this.tables.set(key, plain);
      return plain;
    }
    const rows = rowsOf(this.report[key]);
    const count = this.source.isFile ? undefined : numberOf(rowOf(this.report.paged)[key]);
    const parameters = {
      doc: this.id,
      table: key,
      ...(this.base !== undefined && { base: this.base }),
    };
    return {
      rows: listing.dress?.(rows) ?? rows,
      pager: count ? new Pager(count, this.source, "rows", parameters, listing) : undefined,
    };
  }

  listedIterations(): Promise<ListedIteration[]> {
    const asked = () => this.source.ask<ListedIteration[]>("iterations", { doc: this.id });
    return (this.listed ??= asked().then((all) => all ?? []));
  }

  /** What the analysis says of each gap, or else why it says nothing. */
  async causesOf(gaps: IdleGap[]): Promise<Row[]> {
    const listed = await (this.gaps ??= this.source.ask<ListedGaps>("gaps", { doc: this.id }));
    return gaps.map((gap) => {
      if (!listed) return { cause: "unexplained" };
      const middle = gap.start + gap.duration / 2;
      const row = listed.rows.find(
        ([start, time, device]) =>
          device === gap.device && start <= middle && middle <= start + time,
      );
      if (!row)
        return { cause: listed.is_whole || gap.next === undefined ? "outside" : "unlisted" };
      const [cause, call, range, line, state] = row
        .slice(3)
        .map((i) => listed.texts[i] || undefined);
      return { cause, call, range, line, state };
    });
  }

  async iterations(): Promise<ItemList> {
    const items = (await this.listedIterations()).map(([start, time], i) =>
      single(start, time, ITERATION_LANE, i + 1),
    );
    return new ItemList(items);
  }

  trace(): Promise<Trace> {
    const load = async () => {
      const layout = await this.source.ask<Layout>("layout", { doc: this.id });
      if (!layout) throw new Error("This report has no timeline.");
      const names = new Names(layout.names);
      const [events, iterations] = await Promise.all([
        this.source.events(this.id, layout, names),
        this.iterations(),
      ]);
      const reasons = rowsOf(this.report.devices).map((row) => textOf(row.idle_absent_because));
      const count = Number(rowsOf(this.report.iterations)[0]?.count ?? 0);
      return new Trace(
        this.id,
        layout,
        names,
        events,
        iterations,
        count,
        reasons.find(Boolean) ?? "",
        this,
      );
    };
    return (this.loading ??= load().catch((error: unknown) => {
      this.loading = undefined;
      throw error;
    }));
  }
}

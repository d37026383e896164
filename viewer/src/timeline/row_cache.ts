import type { Trace } from "../data/doc";
import { bundled } from "../data/items";
import type { Item, Span } from "../data/protocol";
import { messageOf } from "../ui/async";
import { ITERATION_ROW } from "./tracks";
import { lengthOf, padded } from "./viewport";

const GRAIN_PIXELS = 3;
const MARGIN = 0.25;
const ROWS_KEPT = 300;

export interface Loaded {
  span: Span;
  grain: number;
  /** That its items are lit by. */
  search: string;
  items: Item[];
}

/**
 * What was last fetched for each row. Painting takes whatever is here and never waits, and one
 * request at a time follows the view.
 */
export class RowCache {
  error = "";
  private readonly loaded = new Map<number, Loaded>();
  private wanted = { rows: [] as number[], view: { from: 0, to: 1 }, grain: 1, search: "" };
  private isFetching = false;

  constructor(
    private readonly trace: Trace,
    private readonly onChange: () => void,
  ) {}

  get(row: number): Loaded | undefined {
    return this.loaded.get(row);
  }

  /** False while some row is still to come. */
  want(rows: number[], view: Span, pixels: number, search: string): boolean {
    const grain = Math.max(1, Math.round((GRAIN_PIXELS * lengthOf(view)) / pixels));
    const before = this.wanted.view;
    if (view.from !== before.from || view.to !== before.to) this.error = "";
    this.wanted = { rows, view, grain, search };
    const missing = rows.filter((row) => !this.serves(row));
    if (missing.length > 0 && !this.isFetching && !this.error) void this.fetch(missing);
    return missing.length === 0;
  }

  private serves(row: number): boolean {
    const { view, grain, search } = this.wanted;
    const own = this.loaded.get(row);
    if (own?.search !== search || own.span.from > view.from || own.span.to < view.to) return false;
    return own.grain <= 1.2 * grain && own.grain >= grain / 2;
  }

  private async fetch(missing: number[]) {
    const { view, grain, search } = this.wanted;
    const wide = padded(view, MARGIN);
    const span = { from: Math.floor(wide.from), to: Math.ceil(wide.to) };
    const rows = missing.filter((row) => row !== ITERATION_ROW);
    this.isFetching = true;
    try {
      const lists = await this.trace.events.items(rows, span, grain, search);
      if (this.loaded.size > ROWS_KEPT) this.loaded.clear();
      rows.forEach((row, i) =>
        this.loaded.set(row, { span, grain, search, items: lists[i] ?? [] }),
      );
      const items = bundled(this.trace.iterations.meeting(span), grain);
      this.loaded.set(ITERATION_ROW, { span, grain, search, items });
    } catch (error) {
      this.error = messageOf(error);
    }
    this.isFetching = false;
    this.onChange();
  }
}

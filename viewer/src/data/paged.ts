// A server keeps the rows of a long table, and sends a page at a time: src/present/view/paged_table.h.
import type { Row } from "./json";
import type { Parameters, Source } from "./source";

export interface RowQuery {
  filter: string;
  order: string;
  descending: boolean;
}

export interface RowPage {
  matches: number;
  rows: Row[];
}

/** How a table is to be shown. */
export interface Listing {
  /** Adds to rows what the page shows of them. */
  dress?: (rows: Row[]) => Row[];
  /** Until another order is chosen, the rows with these values of that column come first. */
  leading?: [column: string, values: string[]];
}

export class Pager {
  private kept = { query: "", pages: [] as Promise<RowPage | null>[] };

  constructor(
    readonly count: number,
    private readonly source: Source,
    private readonly route: string,
    private readonly parameters: Parameters,
    readonly listing: Listing = {},
  ) {}

  /** At least that many, where there are. */
  async first(least: number, { filter, order, descending }: RowQuery): Promise<RowPage> {
    const [column = order, values = []] = (!order && this.listing.leading) || [];
    const asked = { filter, order: column, descending: Number(descending), leading: values.join() };
    const query = JSON.stringify(asked);
    if (this.kept.query !== query) this.kept = { query, pages: [] };
    const { pages } = this.kept;
    const found: RowPage = { matches: Infinity, rows: [] };
    for (let i = 0; found.rows.length < Math.min(least, found.matches); i++) {
      const parameters = { ...this.parameters, ...asked, skip: found.rows.length };
      const page = await (pages[i] ??= this.source.ask<RowPage>(this.route, parameters));
      found.matches = page?.matches ?? 0;
      found.rows.push(...(page?.rows ?? []));
    }
    return { ...found, rows: this.listing.dress?.(found.rows) ?? found.rows };
  }
}

export interface ListedRows {
  rows: Row[];
  /** Where those are only the first. */
  pager?: Pager;
}

import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { isRow, type Row, textOf } from "../data/json";
import type { ListedRows, RowPage } from "../data/paged";
import { field, hasPart, heading, labelsFor, asTyped, percent, plain } from "../format";
import { useAsync } from "./async";
import { Card, Name } from "./parts";
import { Meter } from "./plot";
import { type TableState, useTableState } from "./table_memory";

export interface Column {
  key: string;
  title?: string;
  show?: (row: Row) => ComponentChildren;
}

export interface TableProps extends ListedRows {
  /** A key, perhaps with "=Title". One that no row has is left out. By default, all. */
  columns?: (string | Column)[];
  onName?: (row: Row) => void;
  first?: number;
}

const MORE = 200;

function columnOf(given: string | Column): Column {
  if (typeof given !== "string") return given;
  const [key = "", title] = given.split("=");
  return { key, title };
}

/** What was not measured comes last either way. */
export function sorted(rows: Row[], key: string, descending: boolean): Row[] {
  const sign = descending ? -1 : 1;
  return [...rows].sort(({ [key]: a }, { [key]: b }) => {
    if (a === undefined || b === undefined)
      return Number(a === undefined) - Number(b === undefined);
    if (typeof a === "number" && typeof b === "number") return sign * (a - b);
    return sign * field(key, a).localeCompare(field(key, b), "en", { numeric: true });
  });
}

/** In any of its texts, such as the frames of a stack, or in a name as it is shown. */
export function holds(value: unknown, part: string): boolean {
  if (isRow(value) || Array.isArray(value))
    return Object.values(value).some((each) => holds(each, part));
  return hasPart(textOf(value), part);
}

interface CellProps {
  row: Row;
  column: Column;
  labelOf: (row: Row) => string;
  onName?: (row: Row) => void;
}

function Cell({ row, column, labelOf, onName }: CellProps) {
  const { key, show } = column;
  if (row[key] === undefined) return <span class="muted">–</span>;
  if (show) return <>{show(row)}</>;
  if (key === "name")
    return (
      <Name text={field(key, row.name)} label={labelOf(row)} onClick={onName?.bind(null, row)} />
    );
  return <>{field(key, row[key])}</>;
}

// While a filter is typed, only where it rests is worth asking for.
const REST_MS = 150;

/** The rows that are filtered and sorted. While a server is asked, they are the ones before. */
function useRows({ rows, pager }: ListedRows, state: TableState, limit: number) {
  const { order, descending, filter } = state;
  const here = useMemo((): RowPage | undefined => {
    const part = asTyped(filter.trim());
    if (pager && (part || order || pager.listing.leading || limit > rows.length)) return undefined;
    const matching = part === "" ? rows : rows.filter((row) => holds(row, part));
    const kept = order ? sorted(matching, order, descending) : matching;
    return { rows: kept, matches: pager?.count ?? kept.length };
  }, [rows, filter, order, descending, pager && limit]);
  const latest = useRef({ filter, page: { rows: [], matches: pager?.count ?? 0 } as RowPage });
  const asked = useAsync(async () => {
    if (latest.current.filter !== filter) {
      latest.current.filter = filter;
      if (!here) await new Promise((resume) => setTimeout(resume, REST_MS));
    }
    return here || latest.current.filter !== filter ? undefined : pager?.first(limit, state);
  }, [here, rows, filter, order, descending, limit]);
  latest.current.page = here ?? asked.value ?? latest.current.page;
  return { ...latest.current.page, isBusy: !here && !asked.done, error: asked.error };
}

export function Table(props: TableProps) {
  const { rows, columns, onName, first = 12 } = props;
  const [state, change] = useTableState();
  const { order, descending, filter, limit = first } = state;
  const { rows: kept, matches, isBusy, error } = useRows(props, state, limit);
  const labelled = props.pager ? kept : rows;
  const labelOf = useMemo(() => labelsFor(labelled), [labelled]);
  const all: Column[] =
    columns?.map(columnOf) ?? [...new Set(rows.flatMap(Object.keys))].map((key) => ({ key }));
  const shown = all.flatMap((column) => {
    const hasIt = (row: Row) => row[column.key] !== undefined;
    const sample = (rows.find(hasIt) ?? kept.find(hasIt))?.[column.key];
    const kind =
      typeof (Array.isArray(sample) ? sample[0] : sample) === "number"
        ? "number"
        : column.key === "name"
          ? "wide"
          : "";
    return sample === undefined ? [] : [{ ...column, kind }];
  });
  const sortBy = (key: string, kind: string) =>
    change({ order: key, descending: order === key ? !descending : kind === "number" });
  const direction = descending ? "descending" : "ascending";
  return (
    <div class="table" aria-busy={isBusy}>
      {(rows.length > first || filter) && (
        <input
          type="search"
          placeholder="Filter"
          aria-label="Filter"
          value={filter}
          onInput={(event) => change({ filter: event.currentTarget.value })}
        />
      )}
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              {shown.map(({ key, title, kind }) => (
                <th class={kind} aria-sort={order === key ? direction : undefined}>
                  <button onClick={() => sortBy(key, kind)}>{title ?? heading(key)}</button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {kept.slice(0, limit).map((row) => (
              <tr>
                {shown.map((column) => (
                  <td class={column.kind}>
                    <Cell {...{ row, column, labelOf, onName }} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {error && (
        <p class="notice" role="alert">
          {error}
        </p>
      )}
      {matches === 0 && <p class="empty">No row matches.</p>}
      {matches > limit && (
        <button class="link" onClick={() => change({ limit: limit + MORE })}>
          Show more ({plain(matches - limit)} left)
        </button>
      )}
    </div>
  );
}

interface TableCardProps extends TableProps {
  title: string;
  note?: string;
  half?: boolean;
  /** Without this, a table with no rows is left out. */
  whenEmpty?: string;
}

export function TableCard(props: TableCardProps) {
  const { rows, whenEmpty } = props;
  return rows.length === 0 && !whenEmpty ? null : (
    <Card title={props.title} note={props.note} half={props.half}>
      {rows.length > 0 ? <Table {...props} /> : <p class="muted">{whenEmpty}</p>}
    </Card>
  );
}

/** A column of names that may be long. */
export const named = (key: string): Column => ({
  key,
  show: (row) => <Name text={field(key, row[key])} />,
});

/** A column of percentages, each with a bar. */
export const share = (key: string): Column => ({
  key,
  title: "Share",
  show: (row) => (
    <>
      <Meter percent={Number(row[key])} /> {percent(Number(row[key]))}
    </>
  ),
});

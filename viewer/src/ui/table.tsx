import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { isRow, type Row, textOf } from "../data/json";
import { field, hasPart, heading, lowerCase, percent, plain } from "../format";
import { Card, Name } from "./parts";
import { Meter } from "./plot";
import { useTableState } from "./table_memory";

export interface Column {
  key: string;
  title?: string;
  show?: (row: Row) => ComponentChildren;
}

export interface TableProps {
  rows: Row[];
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

function Cell({ row, column, onName }: { row: Row; column: Column; onName?: (row: Row) => void }) {
  const { key, show } = column;
  if (row[key] === undefined) return <span class="muted">–</span>;
  if (show) return <>{show(row)}</>;
  if (key === "name")
    return (
      <Name
        text={field(key, row.name)}
        label={textOf(row.label)}
        onClick={onName?.bind(null, row)}
      />
    );
  return <>{field(key, row[key])}</>;
}

export function Table({ rows, columns, onName, first = 12 }: TableProps) {
  const [{ order, descending, filter, limit = first }, change] = useTableState();
  const kept = useMemo(() => {
    const part = lowerCase(filter.trim());
    const matching = part === "" ? rows : rows.filter((row) => holds(row, part));
    return order ? sorted(matching, order, descending) : matching;
  }, [rows, filter, order, descending]);
  const all: Column[] =
    columns?.map(columnOf) ?? [...new Set(rows.flatMap(Object.keys))].map((key) => ({ key }));
  const shown = all.flatMap((column) => {
    const sample = rows.find((row) => row[column.key] !== undefined)?.[column.key];
    const kind = typeof sample === "number" ? "number" : column.key === "name" ? "wide" : "";
    return sample === undefined ? [] : [{ ...column, kind }];
  });
  const sortBy = (key: string, kind: string) =>
    change({ order: key, descending: order === key ? !descending : kind === "number" });
  const direction = descending ? "descending" : "ascending";
  return (
    <div class="table">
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
                    <Cell row={row} column={column} onName={onName} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {kept.length === 0 && <p class="empty">No row matches.</p>}
      {kept.length > limit && (
        <button class="link" onClick={() => change({ limit: limit + MORE })}>
          Show more ({plain(kept.length - limit)} left)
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

import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { numberOf, type Row, rowOf, textOf } from "../data/json";

/** What the URL has of the page's tables, by the titles of their cards. */
export const TableMemory = createContext<{ kept?: string; keep: (kept: string) => void }>({
  keep: () => undefined,
});
export const CardTitle = createContext("");

export interface TableState {
  order: string;
  descending: boolean;
  filter: string;
  limit?: number;
}

function parsed(json = "{}"): Row {
  try {
    return rowOf(JSON.parse(json));
  } catch {
    return {};
  }
}

/** A table that is in no card keeps its state to itself. */
export function useTableState(): [TableState, (change: Partial<TableState>) => void] {
  const [title, { kept, keep }] = [useContext(CardTitle), useContext(TableMemory)];
  const [local, setLocal] = useState<Row>({});
  const own = title ? rowOf(parsed(kept)[title]) : local;
  const state = {
    order: textOf(own.order),
    descending: own.descending === true,
    filter: textOf(own.filter),
    limit: numberOf(own.limit),
  };
  const change = (part: Partial<TableState>) =>
    title
      ? keep(JSON.stringify({ ...parsed(kept), [title]: { ...own, ...part } }))
      : setLocal({ ...own, ...part });
  return [state, change];
}

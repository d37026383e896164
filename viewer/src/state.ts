import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import type { Place, Span } from "./data/protocol";

export interface Chosen extends Place {
  doc: number;
}

/** All that the URL keeps. */
export interface State {
  doc: number;
  page: string;
  /** The document that this one is compared with. */
  base?: number;
  kernel?: string;
  view?: Span;
  mark?: Span;
  selected?: Chosen;
  /** The launch that others are compared with. */
  pinned?: Chosen;
  search?: string;
  /** Rows that are not folded as they were at first. */
  toggled?: number[];
  /** Of the flame graph: its kind of time, "all" to unfold it, and the frame that fills it. */
  weight?: string;
  frames?: string;
  zoom?: number;
}

export type Update = (change: Partial<State>) => void;

export function parseState(hash: string): State {
  const parameters = new URLSearchParams(hash.replace(/^#/, ""));
  const numbers = (key: string) => {
    const values = parameters.get(key)?.split("_").map(Number) ?? [];
    return values.every((value) => Math.abs(value) < 2 ** 61) ? values : [];
  };
  const whole = (key: string) => (numbers(key).every(Number.isInteger) ? numbers(key) : []);
  const span = ([from, to]: number[]) =>
    from !== undefined && to !== undefined && from < to ? { from, to } : undefined;
  const chosen = ([doc, lane, start]: number[]) =>
    doc !== undefined && lane !== undefined && start !== undefined
      ? { doc, lane, start }
      : undefined;
  return {
    doc: whole("doc")[0] ?? 0,
    page: parameters.get("page") ?? "overview",
    base: whole("base")[0],
    kernel: parameters.get("kernel") ?? undefined,
    view: span(numbers("view")),
    mark: span(whole("mark")),
    selected: chosen(whole("selected")),
    pinned: chosen(whole("pinned")),
    search: parameters.get("search") ?? undefined,
    toggled: parameters.has("toggled") ? whole("toggled") : undefined,
    weight: parameters.get("weight") ?? undefined,
    frames: parameters.get("frames") ?? undefined,
    zoom: whole("zoom")[0],
  };
}

export function hashOf(state: State): string {
  const span = (each?: Span) => each && [each.from, each.to].map((ns) => Math.round(ns * 8) / 8);
  const chosen = (each?: Chosen) => each && [each.doc, each.lane, each.start];
  const fields = {
    ...state,
    view: span(state.view),
    mark: span(state.mark),
    selected: chosen(state.selected),
    pinned: chosen(state.pinned),
  };
  const pairs = Object.entries(fields)
    .map(([key, value]) => [key, Array.isArray(value) ? value.join("_") : String(value ?? "")])
    .filter(([, value]) => value !== "");
  return `#${new URLSearchParams(pairs)}`;
}

// Safari allows only so many changes of the URL in a second.
const URL_DELAY_MS = 150;

export function useUrlState(): [State, Update] {
  const [state, setState] = useState(() => parseState(location.hash));
  const latest = useRef(state);
  const timer = useRef(0);
  useEffect(() => {
    const follow = () => {
      clearTimeout(timer.current);
      setState((latest.current = parseState(location.hash)));
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const update = useCallback<Update>((change) => {
    const before = latest.current;
    const after = { ...before, ...change };
    setState((latest.current = after));
    clearTimeout(timer.current);
    const keep = (each: State) => history.replaceState(null, "", hashOf(each));
    if (after.page !== before.page || after.doc !== before.doc || after.kernel !== before.kernel) {
      keep(before);
      history.pushState(null, "", hashOf(after));
    } else {
      timer.current = window.setTimeout(() => keep(after), URL_DELAY_MS);
    }
  }, []);
  return [state, update];
}

/** What belongs to one document, and means nothing in another. */
export const FRESH: Partial<State> = {
  view: undefined,
  mark: undefined,
  selected: undefined,
  toggled: undefined,
  zoom: undefined,
};

// What src/present/view/ answers. Times are nanoseconds from the start of the first run.

export interface DocumentStatus {
  name: string;
  is_trace?: boolean;
  stage: "indexing" | "summarising" | "ready";
  progress?: number;
}

export type LaneKind =
  | "api"
  | "running"
  | "waiting"
  | "range"
  | "mark"
  | "collective"
  | "error"
  | "copy"
  | "memset"
  | "map"
  | "migration"
  | "kernel"
  | "curve";

export interface Lane {
  kind: LaneKind;
  device: number;
  process: number;
  /** Correlations mean the same in lanes that share this. */
  link_space: number;
  /** Of calls and samples. */
  thread?: number;
  rank?: number;
  count: number;
  start: number;
  end: number;
  unit?: string;
  method?: string;
  low?: number;
  high?: number;
}

export interface LayoutRow {
  label: string;
  parent: number;
  kind: "group" | "events" | "curve";
  lanes: number[];
  /** One for each lane. */
  levels: number[];
}

/** The category of a sampled line is "own" or "library". Only a library's kernel has a label. */
export type ListedName = [
  id: number,
  text: string,
  events: number,
  category: string,
  kinds: string[],
  label: string,
];

export interface Layout {
  events: number;
  untimed: number;
  /** Past the limits on their numbers. */
  points_left_out: number;
  collectives_left_out: number;
  rows: LayoutRow[];
  lanes: Lane[];
  /** A server sends only the commonest. */
  names: ListedName[];
  /** A label is like "GPU 0". */
  devices: [id: number, label: string][];
  /** By time. None touches the next. */
  pauses: [start: number, duration: number][];
}

/** Events are ordered, and told apart, by these. */
export interface Place {
  start: number;
  lane: number;
}

export interface Span {
  from: number;
  to: number;
}

/** An event or a point of a curve, or several that are too close to tell apart. */
export interface Item {
  start: number;
  end: number;
  count: number;
  /** Of the values. An event's value is its duration. */
  sum: number;
  low: number;
  high: number;
  /** These three are of the one with the highest value. */
  lane: number;
  name: number;
  at: number;
  /** It holds a match of the search that it was asked for with. */
  isLit?: boolean;
}

export interface Frame {
  id: number;
  parent?: number;
  name: string;
  file?: string;
  line?: number;
  library?: string;
  kind: "native" | "python" | "operator";
  is_own?: boolean;
}

export interface EventDetails {
  item: Item;
  correlation: number;
  fields: Record<string, unknown>;
  links: Item[];
  /** Of a collective: each rank's wait in it, from the first to arrive. */
  waits: Item[];
  /** Of a sample or a launch, from the innermost frame. */
  stack: Frame[];
}

export interface NameTotals {
  /** -1 for events that a reduced page no longer tells apart. */
  name: number;
  lane: number;
  count: number;
  total: number;
  min: number;
  max: number;
}

export interface IdleGap {
  start: number;
  duration: number;
  device: number;
  next?: number;
}

/** The gaps that the analysis explained, by their starts. The numbers from `cause` on are places in `texts`. */
export interface ListedGaps {
  /** Otherwise it has only the longest. */
  is_whole: boolean;
  texts: string[];
  rows: [
    start: number,
    duration: number,
    device: number,
    cause: number,
    call: number,
    range: number,
    line: number,
    state: number,
  ][];
}

export type ListedIteration = [
  start: number,
  duration: number,
  kernels: number,
  gpu: number,
  longestGap: number,
  gapCause: string,
];

/** How long one thread ran or waited at one line. */
export interface HostTime {
  name: number;
  lane: number;
  time: number;
}

export interface IntervalStatistics {
  devices: { device: number; idle: number; gaps: number }[];
  gaps: IdleGap[];
  name_count: number;
  names: NameTotals[];
  /** What `names` has no room for, added up by kind and category. */
  rest: NameTotals[];
  host: HostTime[];
  /** Those that start before the interval, or end after it. */
  calls_at_edges: { name: number; start: number; end: number }[];
}

export interface Matches {
  count: number;
  first_name?: number;
}

export interface Launches {
  trend: number[];
  histogram: number[];
  shortest: number;
  longest: number;
  occupancy: { threads: number; percent: number; limit: string; points: [number, number][] } | null;
}

/** The events of a page that has no server. */
export interface EmbeddedEvents {
  grain: number;
  details: Record<string, unknown>[];
  frames: Frame[];
  lanes: { items: number[]; details: number[]; correlations: number[] }[];
}

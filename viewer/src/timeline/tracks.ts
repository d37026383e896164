import { ITERATION_LANE, type Trace } from "../data/doc";
import { highestOf } from "../data/json";
import type { LayoutRow } from "../data/protocol";

export const RULER_HEIGHT = 26;
export const LEVEL_HEIGHT = 18;
export const PADDING = 2;
export const ITERATION_ROW = -1;
const CURVE_HEIGHT = 34;
const OPEN_CHILDREN = 24;

/** A row as it is shown. */
export interface Track {
  id: number;
  row: LayoutRow;
  indent: number;
  top: number;
  height: number;
  /** A heading is an open group, whose children show its events. */
  look: "heading" | "events" | "curve" | "band";
  /** Undefined where it cannot be folded. */
  isFolded?: boolean;
  levelOf: Map<number, number>;
}

const ITERATIONS: LayoutRow = {
  label: "Iterations",
  parent: -1,
  kind: "events",
  lanes: [ITERATION_LANE],
  levels: [0],
};

function lookOf(row: LayoutRow, isFolded: boolean): Track["look"] {
  if (row.kind === "curve") return /^throttle(d_|$)/.test(row.label) ? "band" : "curve";
  return row.kind === "group" && (!isFolded || row.lanes.length === 0) ? "heading" : "events";
}

export function tracksOf(trace: Trace, toggled: number[]): Track[] {
  const { rows } = trace.layout;
  const children = new Map<number, number>();
  for (const { parent } of rows) children.set(parent, (children.get(parent) ?? 0) + 1);
  const tracks: Track[] = [];
  const open = new Map([[-1, -1]]); // each open group's indent
  let top = 0;
  const add = (row: LayoutRow, id: number) => {
    const above = open.get(row.parent);
    if (above === undefined) return;
    const isGroup = row.kind === "group";
    const levels = 1 + Math.max(0, highestOf(row.levels));
    const isCrowded =
      (row.lanes.length === 0 && row.parent >= 0) ||
      Math.max(children.get(id) ?? 0, children.get(row.parent) ?? 0) > OPEN_CHILDREN;
    const isFolded = (isGroup && isCrowded) !== toggled.includes(id);
    if (isGroup && !isFolded) open.set(id, above + 1);
    const look = lookOf(row, isFolded);
    const height =
      look === "curve" ? CURVE_HEIGHT : (isFolded ? 1 : levels) * LEVEL_HEIGHT + 2 * PADDING;
    const levelOf = new Map(
      row.lanes.map((lane, i) => [lane, isFolded ? 0 : (row.levels[i] ?? 0)]),
    );
    const folds = isGroup || levels > 1 ? { isFolded } : {};
    tracks.push({ id, row, indent: above + 1, top, height, look, levelOf, ...folds });
    top += height;
  };
  if (trace.iterations.items.length > 0) add(ITERATIONS, ITERATION_ROW);
  rows.forEach(add);
  return tracks;
}

export const hasErrors = (trace: Trace, track: Track) =>
  trace.layout.lanes[track.row.lanes[0] ?? -1]?.kind === "error";

/** The top of a lane's events, in the last track that shows them: a stream's rather than a sum's. */
export function topOfLane(tracks: Track[], lane: number): number | undefined {
  const track = tracks.filter((each) => each.look === "events" && each.levelOf.has(lane)).pop();
  return track && track.top + PADDING + (track.levelOf.get(lane) ?? 0) * LEVEL_HEIGHT;
}

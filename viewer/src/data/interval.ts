// What src/analysis/timeline/interval.cpp does, for the events in a single file.
import { commonPart, extentOf, isSample, type ItemList, timeIn } from "./items";
import type {
  HostTime,
  IdleGap,
  IntervalStatistics,
  Item,
  Lane,
  NameTotals,
  Span,
} from "./protocol";

const GAPS_KEPT = 10;

const keepsDeviceBusy = (lane: Lane) => ["kernel", "copy", "memset"].includes(lane.kind);

function totalsByName(lanes: Lane[], lists: Item[][], from: number): NameTotals[] {
  const totals = new Map<string, NameTotals>();
  lanes.forEach(({ kind }, lane) => {
    for (const item of kind === "curve" || isSample(lanes[lane]) ? [] : (lists[lane] ?? [])) {
      if (item.start < from) continue;
      const name = item.count === 1 ? item.name : -1;
      const key = `${kind} ${name}`;
      const own = totals.get(key) ?? { name, lane, count: 0, total: 0, min: Infinity, max: 0 };
      own.count += item.count;
      own.total += item.sum;
      own.min = Math.min(own.min, item.low);
      own.max = Math.max(own.max, item.high);
      totals.set(key, own);
    }
  });
  return [...totals.values()];
}

function timeByLine(samples: Item[], lane: number, span: Span): HostTime[] {
  const times = new Map<number, number>();
  for (const item of samples) {
    const [name, time] = [item.count === 1 ? item.name : -1, timeIn(span, item)];
    if (time > 0) times.set(name, (times.get(name) ?? 0) + time);
  }
  return [...times].sort(([a], [b]) => a - b).map(([name, time]) => ({ name, lane, time }));
}

/** A pause ends a gap, and is none. */
function gapsBetween(work: Item[], pauses: Item[], device: number, { from, to }: Span): IdleGap[] {
  const gaps: IdleGap[] = [];
  let reached = from;
  const all = [...work, ...pauses.map((pause) => ({ ...pause, count: 0 }))];
  for (const { start, end, name, count } of all.sort((a, b) => a.start - b.start)) {
    const next = count === 1 ? { next: name } : {};
    if (start > reached) gaps.push({ start: reached, duration: start - reached, device, ...next });
    reached = Math.max(reached, end);
  }
  if (to > reached) gaps.push({ start: reached, duration: to - reached, device });
  return gaps;
}

export function intervalStatistics(
  lanes: Lane[],
  all: ItemList[],
  pauses: ItemList,
  span: Span,
): IntervalStatistics {
  const lists = all.map((list) => list.meeting(span));
  const names = totalsByName(lanes, lists, span.from);
  const recorded = commonPart(span, extentOf(lanes));
  const ids = [...new Set(lanes.filter(keepsDeviceBusy).map((lane) => lane.device))];
  const workOf = (device: number) =>
    lists.filter((_, i) => lanes[i]?.device === device && keepsDeviceBusy(lanes[i]));
  const byDevice = ids
    .sort((a, b) => a - b)
    .map((device) => {
      const work = workOf(device).flat();
      return { device, gaps: gapsBetween(work, pauses.meeting(recorded), device, recorded) };
    });
  return {
    devices: byDevice.map(({ device, gaps }) => ({
      device,
      idle: gaps.reduce((sum, gap) => sum + gap.duration, 0),
      gaps: gaps.length,
    })),
    gaps: byDevice
      .flatMap(({ gaps }) => gaps)
      .sort((a, b) => b.duration - a.duration)
      .slice(0, GAPS_KEPT),
    calls_at_edges: lists
      .flatMap((list, lane) => (lanes[lane]?.kind === "api" ? list : []))
      .filter(({ count, start, end }) => count === 1 && (start < span.from || end > span.to))
      .map(({ name, start, end }) => ({ name, start, end })),
    name_count: names.length,
    names,
    rest: [],
    host: lists.flatMap((list, lane) =>
      isSample(lanes[lane]) ? timeByLine(list, lane, span) : [],
    ),
  };
}

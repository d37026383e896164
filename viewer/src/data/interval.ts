// What src/analysis/timeline/interval.cpp does, for the events in a single file.
import {
  commonPart,
  comparePlaces,
  extentOf,
  firstWhere,
  isSample,
  type ItemList,
  placeOf,
  processOf,
  timeIn,
} from "./items";
import type {
  HostTime,
  IdleGap,
  IntervalStatistics,
  Item,
  Lane,
  NameTotals,
  Place,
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

/** Adds the call that fills over half of the gap, where one does. */
function withCall(gap: IdleGap, calls: ItemList[]): IdleGap {
  let most = Math.floor(gap.duration / 2);
  const middle = gap.start + most;
  for (const call of calls.flatMap((list) => list.meeting({ from: middle, to: middle + 1 }))) {
    const shared = Math.min(call.end, gap.start + gap.duration) - Math.max(call.start, gap.start);
    if (shared > most && call.count === 1) [most, gap] = [shared, { ...gap, call: call.name }];
  }
  return gap;
}

function workAfter(gap: IdleGap, lists: ItemList[]): Place | undefined {
  const end = gap.start + gap.duration;
  return lists
    .flatMap(
      ({ items }) => items[firstWhere(items.length, (i) => (items[i]?.start ?? 0) >= end)] ?? [],
    )
    .map(placeOf)
    .sort(comparePlaces)[0];
}

export function intervalStatistics(
  lanes: Lane[],
  all: ItemList[],
  pauses: ItemList,
  span: Span,
): IntervalStatistics {
  const lists = all.map((list) => list.meeting(span));
  const recorded = commonPart(span, extentOf(lanes));
  const ids = [...new Set(lanes.filter(keepsDeviceBusy).map((lane) => lane.device))];
  const workOf = <List>(device: number, byLane: List[]) =>
    byLane.filter((_, i) => lanes[i]?.device === device && keepsDeviceBusy(lanes[i]));
  const byDevice = ids
    .sort((a, b) => a - b)
    .map((device) => {
      const work = workOf(device, lists).flat();
      return { device, gaps: gapsBetween(work, pauses.meeting(recorded), device, recorded) };
    });
  // Only the process whose work ended a gap can have caused it.
  const explained = (gap: IdleGap): IdleGap => {
    const later_work = workAfter(gap, workOf(gap.device, all));
    const process = processOf(lanes[later_work?.lane ?? -1]);
    const calls = all.filter((_, i) => lanes[i]?.kind === "api" && processOf(lanes[i]) === process);
    return { ...withCall(gap, calls), later_work };
  };
  return {
    devices: byDevice.map(({ device, gaps }) => ({
      device,
      idle: gaps.reduce((sum, gap) => sum + gap.duration, 0),
      gaps: gaps.length,
    })),
    gaps: byDevice
      .flatMap(({ gaps }) => gaps)
      .sort((a, b) => b.duration - a.duration)
      .slice(0, GAPS_KEPT)
      .map(explained),
    names: totalsByName(lanes, lists, span.from),
    host: lists.flatMap((list, lane) =>
      isSample(lanes[lane]) ? timeByLine(list, lane, span) : [],
    ),
  };
}

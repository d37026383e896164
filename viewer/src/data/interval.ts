// What src/analysis/timeline/interval.cpp does, for the events in a single file.
import type { ItemList } from "./items";
import type { IdleGap, IntervalStatistics, Item, Lane, NameTotals, Span } from "./protocol";

const GAPS_KEPT = 10;

const keepsDeviceBusy = (lane: Lane) => ["kernel", "copy", "memset"].includes(lane.kind);

function totalsByName(lanes: Lane[], lists: Item[][], from: number): NameTotals[] {
  const totals = new Map<string, NameTotals>();
  lanes.forEach(({ kind }, lane) => {
    for (const item of kind === "curve" ? [] : (lists[lane] ?? [])) {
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

function gapsBetween(work: Item[], device: number, { from, to }: Span): IdleGap[] {
  const gaps: IdleGap[] = [];
  let reached = from;
  for (const { start, end, name, count } of work.sort((a, b) => a.start - b.start)) {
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

export function intervalStatistics(lanes: Lane[], all: ItemList[], span: Span): IntervalStatistics {
  const lists = all.map((list) => list.meeting(span));
  const ids = [...new Set(lanes.filter(keepsDeviceBusy).map((lane) => lane.device))];
  const byDevice = ids
    .sort((a, b) => a - b)
    .map((device) => {
      const isOwn = (lane?: Lane) => lane?.device === device && keepsDeviceBusy(lane);
      const work = lists.filter((_, lane) => isOwn(lanes[lane])).flat();
      return { device, gaps: gapsBetween(work, device, span) };
    });
  const calls = all.filter((_, lane) => lanes[lane]?.kind === "api");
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
      .map((gap) => withCall(gap, calls)),
    names: totalsByName(lanes, lists, span.from),
  };
}

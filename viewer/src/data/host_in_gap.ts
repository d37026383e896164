import type { Trace } from "./doc";
import { isSample, processOf } from "./items";
import type { HostTime, IdleGap, Lane } from "./protocol";

const threadOf = (lane?: Lane) => `${processOf(lane)} ${lane?.thread}`;

/**
 * Where the thread that launched the next work spent most of the gap. A library's thread, such as
 * that of PyTorch's backward pass, sleeps until the program calls, so then it is the program's.
 */
export async function hostInGap(trace: Trace, gap: IdleGap): Promise<HostTime | undefined> {
  const { lanes } = trace.layout;
  if (!lanes.some(isSample)) return undefined;
  const [{ host }, next] = await Promise.all([
    trace.events.interval({ from: gap.start, to: gap.start + gap.duration }),
    gap.later_work && trace.events.event(gap.later_work),
  ]);
  const lineOf = (each: HostTime) => `${threadOf(lanes[each.lane])} ${each.name}`;
  const times = new Map<string, number>(); // running and waiting together
  const timeAt = (each: HostTime) => times.get(lineOf(each)) ?? 0;
  for (const each of host) times.set(lineOf(each), timeAt(each) + each.time);
  host.sort((a, b) => timeAt(b) - timeAt(a) || b.time - a.time);
  const isOwn = (each: HostTime) => trace.category(each.name) === "own";
  const launcher = lanes[next?.links[0]?.lane ?? -1];
  const launching = host.find((each) => threadOf(lanes[each.lane]) === threadOf(launcher));
  if (launching && (isOwn(launching) || lanes[launching.lane]?.kind === "running"))
    return launching;
  const work = lanes[gap.later_work?.lane ?? -1];
  const isCaller = (lane: Lane) =>
    lane.kind === "api" && (!work || processOf(lane) === processOf(work));
  const callers = new Set(lanes.filter(isCaller).map(threadOf));
  return host.find((each) => isOwn(each) && callers.has(threadOf(lanes[each.lane]))) ?? launching;
}

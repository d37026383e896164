import type { Item } from "../data/protocol";

/**
 * Samples of one line differ in the frames inside it, and each is too short for a label. So those
 * that follow within `slack` are drawn as one.
 */
export function runsOf(samples: Item[], slack: number): Item[] {
  const runs: Item[] = [];
  let last: Item | undefined;
  for (const item of samples) {
    if (last?.name !== item.name || last.lane !== item.lane || item.start - last.end > slack) {
      runs.push((last = { ...item }));
      continue;
    }
    last.end = Math.max(last.end, item.end);
    last.count += item.count;
    last.sum += item.sum;
    last.isLit ||= item.isLit;
  }
  return runs;
}

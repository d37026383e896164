import type { Trace } from "../data/doc";
import { isSample } from "../data/items";
import { duration, heading, instant, plain, withUnit } from "../format";
import { Tip } from "../ui/tip";
import type { Hit } from "./scene";

export interface Hover {
  hit: Hit;
  x: number;
  y: number;
}

function linesOf(trace: Trace, { track, item }: Hit): [string, string] {
  const length = duration(item.end - item.start);
  if (track.look === "events") {
    const lane = trace.layout.lanes[item.lane];
    const state = isSample(lane) ? `${heading(lane?.kind ?? "")} for ` : "";
    const parts = [
      trace.rankOf(item.lane),
      lane?.kind === "error" ? "First seen" : state + duration(item.high),
    ];
    const own = `${parts.filter(Boolean).join(", ")}, at ${instant(item.at)}`;
    const others = `. The longest of ${plain(item.count)} in ${length}`;
    return [trace.nameOf(item), item.count > 1 ? own + others : own];
  }
  const { unit = "", method = "" } = trace.layout.lanes[item.lane] ?? {};
  const [low, high] = [withUnit(item.low, unit), withUnit(item.high, unit)];
  const band = item.high === 0 ? "no" : item.low === 0 ? "in part" : "yes";
  const value = track.look === "band" ? band : low === high ? low : `${low} to ${high}`;
  return [`${heading(track.row.label)}: ${value}`, `For ${length}, ${method}`];
}

export function Tooltip({ trace, hover: { hit, x, y } }: { trace: Trace; hover: Hover }) {
  const [title, detail] = linesOf(trace, hit);
  return (
    <Tip {...{ title, x, y }}>
      <p class="muted">{detail}</p>
    </Tip>
  );
}

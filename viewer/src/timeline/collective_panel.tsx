import type { Trace } from "../data/doc";
import { rowOf, textOf } from "../data/json";
import type { EventDetails, Item } from "../data/protocol";
import { counted, duration, instant } from "../format";
import { type Column, Table } from "../ui/table";

interface Props {
  trace: Trace;
  event: EventDetails;
  follow: (item: Item) => void;
}

/** The same collective on each rank, and who waited for whom. */
export function CollectivePanel({ trace, event: { item, waits }, follow }: Props) {
  const rankOf = (each?: Item) => trace.layout.lanes[each?.lane ?? -1]?.rank;
  const [own, last] = [waits.find((wait) => rankOf(wait) === rankOf(item)), waits.at(-1)];
  if (!own || !last) return null;
  const rows = waits.map((wait, place) => ({
    place,
    rank: rankOf(wait),
    start: wait.start,
    waits_ns: wait.high,
  }));
  const start: Column = {
    key: "start",
    title: "Arrives",
    show: (row) => (
      <button class="link" onClick={() => follow(waits[Number(row.place)] ?? own)}>
        {instant(Number(row.start), 1000)}
      </button>
    ),
  };
  return (
    <section class="panel" aria-label="Collective">
      <h2>A collective of {counted(waits.length, "rank")} in this trace</h2>
      <p>
        {own === last
          ? `Rank ${rankOf(own)} is the last to arrive, ${duration(waits[0]?.high ?? 0)} after the first.`
          : `Rank ${rankOf(own)} waits ${duration(own.high)} for rank ${rankOf(last)}, the last to arrive.`}{" "}
        <span class="muted">{textOf(rowOf(rowOf(trace.owner.report.job).clocks).message)}</span>
      </p>
      <Table rows={rows} first={8} columns={["rank", start, "waits_ns"]} />
    </section>
  );
}

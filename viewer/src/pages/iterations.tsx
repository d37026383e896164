import { highestOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import type { Item } from "../data/protocol";
import { counted, duration, plain, shortName } from "../format";
import { useAsync } from "../ui/async";
import { causeOf } from "../ui/causes";
import { Card } from "../ui/parts";
import { inRuns, Plot } from "../ui/plot";
import { type Column, Table } from "../ui/table";
import { marking, type PageProps } from "./page";

const MOST_BARS = 250;

interface BarProps {
  items: Item[];
  slow: Set<unknown>;
  onPick: (item: Item) => void;
}

/** Where there are too many for a bar each, a bar is the slowest of its neighbours. */
function Bars({ items, slow, onPick }: BarProps) {
  const x = { low: 0.5, high: items.length + 0.5, text: plain, whole: true };
  const y = { low: 0, high: highestOf(items.map((item) => item.high)), text: duration };
  return (
    <Plot label="Time of each iteration" x={x} y={y} height={140}>
      {(across, up) =>
        inRuns(items, MOST_BARS).map((run) => {
          const item = run.reduce((a, b) => (b.high > a.high ? b : a));
          const left = across((run[0]?.name ?? 0) - 0.5);
          const width = across(run.length) - across(0);
          return (
            <rect
              class={slow.has(item.name) ? "bar picks slow" : "bar picks"}
              x={left + 0.1 * width}
              width={0.8 * width}
              y={up(item.high) - 1}
              height={up(0) - up(item.high) + 1}
              onClick={() => onPick(item)}
            >
              <title>{`Iteration ${item.name}: ${duration(item.high)}`}</title>
            </rect>
          );
        })
      }
    </Plot>
  );
}

function ownerOf({ rank, pid }: Row): string {
  if (rank !== undefined) return ` of rank ${Number(rank)}`;
  return pid !== undefined ? ` of process ${Number(pid)}` : "";
}

export function IterationsCard({ doc, update }: PageProps) {
  const all = useAsync(() => doc.iterations(), [doc]).value?.items ?? [];
  const mark = (from: number, length: number) => update(marking({ from, to: from + length }));
  const number: Column = {
    key: "what",
    title: "Iteration",
    show: (row) =>
      doc.hasTrace ? (
        <button class="link" onClick={() => mark(Number(row.start_ns), Number(row.duration_ns))}>
          {textOf(row.what)}
        </button>
      ) : (
        textOf(row.what)
      ),
  };
  const cause: Column = {
    key: "gap_cause",
    title: "Its cause",
    show: (row) => causeOf(row.gap_cause),
  };
  const called = (word: string) => (row: Row) => ({
    ...row,
    what: `${word}: ${String(row.number)}`,
  });
  return (
    <>
      {rowsOf(doc.report.iterations).map((found) => {
        const outliers = rowsOf(found.outliers);
        const how = found.found_by === "range" ? "marked by" : "each from";
        const count = Number(found.count);
        const measured = Number(found.measured ?? count);
        return (
          <Card
            title="Iterations"
            note={`${counted(count, "iteration")}${ownerOf(found)}, ${how} ${shortName(textOf(found.name)).slice(0, 80)}`}
          >
            {all.length > 0 && (
              <Bars
                items={all}
                slow={new Set(outliers.map((row) => row.number))}
                onPick={(item) => mark(item.start, item.high)}
              />
            )}
            {all.length > 0 && all.length < count && (
              <p class="muted">The chart has the first {plain(all.length)} of them.</p>
            )}
            {measured < count && (
              <p class="muted">The typical and slow ones are of the first {plain(measured)}.</p>
            )}
            {Number(found.outlier_count) > outliers.length && (
              <p class="muted">
                Of {plain(Number(found.outlier_count))} slow ones, the {outliers.length} slowest are
                listed.
              </p>
            )}
            <Table
              rows={[called("Typical")(rowOf(found.typical)), ...outliers.map(called("Slow"))]}
              columns={[
                number,
                "duration_ns",
                "kernels",
                "gpu_ns=GPU time",
                "longest_gap_ns",
                cause,
              ]}
            />
          </Card>
        );
      })}
    </>
  );
}

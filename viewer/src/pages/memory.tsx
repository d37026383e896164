import { type Row, rowOf, rowsOf, textOf } from "../data/json";
import { bytes, instant } from "../format";
import { Card, Figures, figuresOf } from "../ui/parts";
import { Stack } from "../ui/stack";
import { share, Table, TableCard } from "../ui/table";
import { MemoryChart } from "./memory_chart";
import { marking, type PageProps } from "./page";

const AROUND_PEAK_NS = 500_000;

const withShares = (holders: unknown, all: Row) =>
  rowsOf(holders).map((row) => ({
    ...row,
    held_pct: (100 * Number(row.bytes)) / Number(all.bytes),
  }));
const holderColumns = (title: string) => [
  { key: "name", title, show: (row: Row) => textOf(row.name) },
  share("held_pct"),
  "bytes=Size",
  "tensors",
];

export function OutOfMemoryCard({ refusal }: { refusal: Row }) {
  if (refusal.requested_bytes === undefined) return null;
  return (
    <Card title="Out of memory" note={textOf(refusal.name)}>
      <Figures
        of={[
          ...figuresOf(refusal, "requested_bytes"),
          ["In tensors", bytes(Number(refusal.bytes))],
          ["Free, in pieces too small", bytes(Number(refusal.cached_bytes))],
        ]}
      />
      <Stack title="Asked for" of={refusal.stack} />
      <Table
        rows={withShares(refusal.lines, refusal)}
        first={5}
        columns={holderColumns("Held by")}
      />
    </Card>
  );
}

/** Who holds PyTorch's tensors over time and at their peak, and what piles up. */
export function MemoryPage({ doc, state, update }: PageProps) {
  const peaks = rowsOf(doc.report.tensor_peaks);
  const show = (at: number) => {
    const step = Number(rowOf(doc.report.steady).iteration_ns ?? 100 * AROUND_PEAK_NS);
    const view = { from: at - step, to: at + step };
    update({
      ...marking({ from: at - AROUND_PEAK_NS, to: at + AROUND_PEAK_NS }),
      view,
      reveal: "tensor_memory",
    });
  };
  const histories = rowsOf(doc.report.tensor_history);
  return (
    <div class="page">
      <OutOfMemoryCard refusal={rowOf(doc.report.out_of_memory)} />
      {histories.map((history, i) => (
        <Card
          title={`Tensors over time${histories.length > 1 ? ` ${i + 1}` : ""}`}
          note={`${textOf(history.name)}, process ${String(history.pid)}; in the order of the allocations and frees`}
        >
          <MemoryChart
            history={history}
            byModule={state.weight === "modules"}
            onGrouping={(is) => update({ weight: is ? "modules" : undefined })}
            onMoment={doc.hasTrace ? show : undefined}
          />
        </Card>
      ))}
      <TableCard
        title="Growth"
        note="lines whose tensors pile up"
        rows={rowsOf(doc.report.memory_growth)}
        whenEmpty="No line's tensors pile up."
        columns={["name=Line", "bytes_per_iteration=Each iteration", "bytes=At the end", "module"]}
      />
      {peaks.map((peak, i) => {
        const at = Number(peak.start_ns);
        const which = peaks.length > 1 ? ` ${i + 1}` : "";
        return (
          <>
            <Card title={`Peak${which}`} note={`${textOf(peak.name)}, process ${String(peak.pid)}`}>
              <Figures
                of={[
                  ["In tensors", bytes(Number(peak.bytes))],
                  ["Reserved by the allocator", bytes(Number(peak.reserved_bytes))],
                ]}
              />
              {doc.hasTrace && (
                <button class="link" onClick={() => show(at)}>
                  Show the peak in the timeline, at {instant(at, 1e6)}
                </button>
              )}
            </Card>
            <TableCard
              title={`Peak${which} by line`}
              rows={withShares(peak.lines, peak)}
              columns={holderColumns("Line")}
            />
            <TableCard
              title={`Peak${which} by module`}
              rows={withShares(peak.modules, peak)}
              columns={holderColumns("Module")}
            />
          </>
        );
      })}
    </div>
  );
}

import { listOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { fileName } from "../format";
import { Figures, figuresOf, Title, Warnings } from "../ui/parts";
import { type Column, share, TableCard } from "../ui/table";

const OCCUPANCY = [
  { ...share("occupancy_pct"), title: "Occupancy" },
  "limited_by",
  "best_block_threads=Best block",
];

const toned = (key: string): Column => ({
  key,
  show(row) {
    const word = textOf(row[key]);
    const tone = /^(error|fails|worse)$/.test(word)
      ? "bad"
      : /^(ok|better)$/.test(word)
        ? "good"
        : "";
    return <span class={tone}>{word}</span>;
  },
});

export function KernReport({ report }: { report: Row }) {
  const binaries = listOf(rowOf(report.run).binaries).map(textOf).map(fileName);
  const totals = rowOf(report.totals);
  const problems = rowsOf(report.problems).map((row) => ({ ...row, name: row.kernel }));
  return (
    <div class="page">
      <Title text={binaries.join(", ")}>{listOf(totals.archs).join(" · ")}</Title>
      <Warnings report={report} />
      <Figures of={figuresOf(totals, "kernels", "launches", "errors", "compared")} />
      <TableCard title="Unreadable parts" rows={rowsOf(report.errors)} />
      <TableCard
        title="Problems"
        rows={problems}
        columns={[toned("severity"), "name", "arch", "rule", "message"]}
      />
      <TableCard
        title="Against the baseline"
        rows={rowsOf(report.changes)}
        columns={["name", toned("change"), "arch", "measure", "before", "after"]}
      />
      <TableCard
        title="Launches"
        rows={rowsOf(report.launches)}
        columns={[
          "name",
          toned("verdict"),
          "arch",
          "grid",
          "block",
          "dynamic_shared_bytes",
          ...OCCUPANCY,
        ]}
      />
      <TableCard
        title="Kernels"
        rows={rowsOf(report.kernels)}
        first={30}
        whenEmpty="It holds none."
        columns={[
          "name",
          "arch",
          "registers",
          "shared_bytes",
          "stack_bytes",
          "spill_store_bytes=Spills",
          "instructions",
          "max_threads",
          "block_threads=Block",
          ...OCCUPANCY,
        ]}
      />
    </div>
  );
}

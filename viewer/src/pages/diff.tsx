import { listOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { counted, field, fileName, heading, withUnit } from "../format";
import { Empty, Failure, useAsync, When } from "../ui/async";
import { Figures, Title, Warnings } from "../ui/parts";
import { type Column, TableCard } from "../ui/table";
import type { PageProps } from "./page";

const TONES = new Map([
  ["slower", "bad"],
  ["faster", "good"],
]);
const toned = (key: string, text: (row: Row) => string): Column => ({
  key,
  show: (row) => <span class={TONES.get(textOf(row.verdict)) ?? "muted"}>{text(row)}</span>,
});
const COLUMNS = [
  "name",
  toned("verdict", (row) => (row.verdict === "none" ? "No verdict" : heading(textOf(row.verdict)))),
  toned(
    "change_pct",
    (row) => field("change_pct", row.change_pct) + (row.counts_calls ? " in all" : ""),
  ),
  "base_ns=Base",
  "new_ns=New",
  "base_calls",
  "new_calls",
  "extra_ns=Time added to a run",
];

const TOTAL_COLUMNS = [
  ...COLUMNS.slice(0, 3),
  "base_total_ns=Base",
  "new_total_ns=New",
  "base_calls",
  "new_calls",
];

export function DiffReport({ report, onKernel }: { report: Row; onKernel?: (row: Row) => void }) {
  const files = (side: unknown) => listOf(rowOf(side).files).map(textOf).map(fileName).join(", ");
  const options = rowOf(report.options);
  const count = (key: string) => rowsOf(report[key]).length;
  const amount = (key: string): Column => ({
    key,
    show: (row) => withUnit(Number(row[key]), textOf(row.unit)),
  });
  return (
    <div class="page">
      <Title
        text={
          report.passed
            ? "No regression"
            : count("regressions") > 0
              ? counted(count("regressions"), "regression")
              : "No verdict"
        }
      >
        {files(report.new)} against {files(report.base)}, with a threshold of{" "}
        {field("_pct", options.threshold_pct)}. Only{" "}
        {listOf(options.gate).map(textOf).join(" and ") || "kernels"} are counted here, and can
        fail.
      </Title>
      <Warnings report={report} />
      <Figures
        of={["regressions", "improvements", "added", "removed"].map((key) => [
          heading(key),
          String(count(key)),
        ])}
      />
      <TableCard
        title="All kernel time"
        note="of a run; the change is for the same work"
        rows={report.total === undefined ? [] : [rowOf(report.total)]}
        columns={TOTAL_COLUMNS}
      />
      <TableCard
        title="Kernels"
        note="the time of a launch"
        rows={rowsOf(report.kernels)}
        columns={COLUMNS}
        onName={onKernel}
      />
      <TableCard title="Copies and memsets" rows={rowsOf(report.transfers)} columns={COLUMNS} />
      <TableCard title="Ranges" rows={rowsOf(report.ranges)} columns={COLUMNS} />
      <TableCard title="Launch shapes" rows={rowsOf(report.launch_changes)} />
      <TableCard
        title="Metrics"
        rows={rowsOf(report.metrics)}
        columns={["name", "metric", "change_pct", amount("base"), amount("new")]}
      />
    </div>
  );
}

export function ComparePage({ doc, base, update }: PageProps) {
  const outcome = useAsync(
    async () => base && doc.source.ask<Row>("diff", { doc: doc.id, base: base.id }),
    [doc.id, base?.id],
  );
  if (!base)
    return <Empty>Choose a baseline above. To have one: igt view before.igt after.igt</Empty>;
  const toKernel = (row: Row) => update({ page: "kernel", kernel: textOf(row.name) });
  return (
    <When outcome={outcome} waiting="Comparing">
      {(report) => {
        if (!report) return <Empty>This file does not hold that comparison. Use igt view.</Empty>;
        if (report.error !== undefined) return <Failure text={textOf(report.error)} />;
        return <DiffReport report={report} onKernel={toKernel} />;
      }}
    </When>
  );
}

import { useMemo } from "preact/hooks";
import { listOf, numberOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { counted, field, fileName, heading } from "../format";
import { Empty } from "../ui/async";
import { Card, Change, changeOf, Figures, figuresOf, Title, Warnings } from "../ui/parts";
import { type Column, share, TableCard } from "../ui/table";
import { AdviceCard, SteadyCard } from "./advice";
import { FailureCard } from "./failure";
import { IterationsCard } from "./iterations";
import { OutOfMemoryCard } from "./memory";
import { finding, type PageProps } from "./page";
import { deviceLabel, TimeCards } from "./time_split";

const STRAGGLERS_NAMED = 3;
const ESTIMATED = "estimated; the more mixed, the nearer to its neighbours' power";
const ENERGY = [
  "name",
  "energy_j=Above idle",
  "total_energy_j=With idle",
  "mean_power_w",
  "measured_pct=Measured",
  "mixed_pct=Mixed",
  "absent_because",
];

const TIMES = ["total_ns", "calls", "avg_ns=Mean", "min_ns", "p50_ns=Median", "p99_ns", "max_ns"];

const AGAINST: Column = {
  key: "against",
  title: "Mean against baseline",
  show: (row) => <Change now={row.avg_ns} base={row.base_ns} judged />,
};

function withBaseline(rows: Row[], base: Row[]): Row[] {
  const keyOf = (row: Row) => `${textOf(row.domain)}:${textOf(row.name)}`;
  const means = new Map(base.map((row) => [keyOf(row), row.avg_ns]));
  return rows.map((row) => {
    const base_ns = means.get(keyOf(row));
    return { ...row, base_ns, against: changeOf(row.avg_ns, base_ns) };
  });
}

function headlineOf(report: Row): [string, string][] {
  const [run, totals] = [rowOf(report.run), rowOf(report.totals)];
  const devices = rowsOf(report.devices).filter((row) => row.busy_ns !== undefined);
  const energies = rowsOf(report.power).flatMap((row) => numberOf(row.energy_j) ?? []);
  const only = devices.length === 1 ? (devices[0] ?? {}) : {};
  return [
    ["Run time", field("_ns", run.duration_ns)],
    ...figuresOf(run, "paused_ns"),
    [report.steady ? "Busy in the whole run" : "Device busy", field("_pct", only.busy_pct)],
    ["Kernel time", field("_ns", totals.kernel_ns)],
    ["Launches", field("", totals.kernels)],
    ["Copied", field("bytes", totals.copy_bytes)],
    ...figuresOf(only, "peak_memory_bytes"),
    [
      "Energy",
      energies.length > 0
        ? field(
            "_j",
            energies.reduce((a, b) => a + b),
          )
        : "",
    ],
    ...(run.exit_status ? figuresOf(run, "exit_status") : []),
  ];
}

function StragglersCard({ job }: { job: Row }) {
  const stragglers = rowsOf(job.stragglers);
  const more = stragglers.length - STRAGGLERS_NAMED;
  return stragglers.length === 0 ? null : (
    <Card title="Stragglers">
      {stragglers.slice(0, STRAGGLERS_NAMED).map((each) => (
        <p class="answer">{textOf(each.message)}</p>
      ))}
      {more > 0 && <p class="muted">And {counted(more, "more straggler")}.</p>}
    </Card>
  );
}

export function Overview(props: PageProps) {
  const { doc, base, update } = props;
  const { report } = doc;
  const run = rowOf(report.run);
  const tables = useMemo(() => {
    // Rows that come a page at a time cannot be set against the baseline's. Compare has them.
    const of = (key: string) => {
      const before = base?.table(key);
      const others = !before || before.pager || doc.table(key).pager ? [] : before.rows;
      return doc.table(key, { dress: (rows) => withBaseline(rows, others) });
    };
    return {
      kernels: of("kernels"),
      transfers: of("transfers"),
      api: of("api"),
      ranges: of("ranges"),
    };
  }, [doc, base]);
  const toKernel = (row: Row) => update({ page: "kernel", kernel: textOf(row.name) });
  const toSearch = (kind?: string) =>
    doc.hasTrace ? (row: Row) => update(finding(row, kind ?? textOf(row.kind))) : undefined;
  const isEmpty = Object.values(tables).every(({ rows }) => rows.length === 0);
  const first = ["name", share("time_pct"), AGAINST, ...TIMES];
  const names = [...new Set(rowsOf(report.devices).map((row) => textOf(row.name)))];
  const devices = names.length > 2 ? [counted(rowsOf(report.devices).length, "GPU")] : names;
  const facts = [...devices, run.host, run.started, run.narrowed && `only ${textOf(run.narrowed)}`];
  return (
    <div class="page">
      <Title text={textOf(run.command) || fileName(doc.status.name) || textOf(run.source)}>
        {facts.map(textOf).filter(Boolean).join(" · ")}
      </Title>
      <FailureCard report={report} />
      <Warnings report={report} />
      <OutOfMemoryCard refusal={rowOf(report.out_of_memory)} />
      <StragglersCard job={rowOf(report.job)} />
      <SteadyCard steady={rowOf(report.steady)} />
      {!isEmpty && <AdviceCard {...props} />}
      <TableCard
        title="GPU activities of a step"
        {...doc.table("step_work")}
        first={5}
        columns={["name", share("time_pct"), "time_ns", "calls", "avg_ns=Mean"]}
        onName={(row) => (textOf(row.name).startsWith("[") ? toSearch()?.(row) : toKernel(row))}
      />
      <Figures of={headlineOf(report)} />
      {isEmpty ? (
        <Empty>Nothing was recorded: the program made no GPU call that igt saw.</Empty>
      ) : (
        <TimeCards {...props} />
      )}
      <TableCard
        title="Regressions"
        note="against --baseline"
        {...doc.table("regressions")}
        columns={["name", "change_pct", "base_ns", "new_ns", "extra_ns"]}
      />
      <TableCard
        title="Ranks"
        note={textOf(rowOf(rowOf(report.job).clocks).message)}
        rows={rowsOf(report.ranks)}
        columns={[
          "rank",
          "host",
          "kernels",
          "kernel_ns=Compute",
          "unhindered_kernel_ns=Without contention",
          "copy_ns=Copies",
          "collective_ns=Collectives",
          "waiting_ns=Waiting",
          "between_collectives_ns=Outside collectives",
        ]}
      />
      <IterationsCard {...props} />
      <TableCard
        title="Kernels"
        {...tables.kernels}
        columns={[...first, "bound"]}
        onName={toKernel}
      />
      <TableCard
        title="Copies and memsets"
        {...tables.transfers}
        onName={toSearch()}
        columns={[...first, "bytes=Size", "bytes_per_second=Bandwidth"]}
      />
      <TableCard
        title="API calls"
        {...tables.api}
        columns={[...first, "failures"]}
        onName={toSearch("api")}
      />
      <TableCard
        title="Ranges"
        {...tables.ranges}
        onName={toSearch("range")}
        columns={["name", "domain", AGAINST, ...TIMES, "kernels", "gpu_ns=GPU time"]}
      />
      <TableCard title="Failed launches" rows={rowsOf(report.failed_launches)} />
      <TableCard title="Failed calls" rows={rowsOf(report.failed_calls)} />
      <TableCard
        title="Critical path"
        note="what held up the run, from its first work to its last"
        rows={rowsOf(report.critical_path).map((row) => ({
          ...row,
          name: row.name ?? "(no range)",
          kind: heading(textOf(row.kind)),
        }))}
        first={6}
        columns={["name", "kind", share("time_pct"), "total_ns", "calls"]}
      />
      <TableCard
        title="Power"
        rows={rowsOf(report.power).map((row, _, all) => ({
          ...row,
          device: all.length > 1 ? deviceLabel(report, row.device) : undefined,
        }))}
        columns={[
          "name",
          "device",
          "energy_j",
          "mean_power_w",
          "peak_power_w",
          "idle_power_w",
          "power_limit_w=Limit",
          "peak_temperature_c",
          "mean_sm_clock_mhz",
          "throttled_ns",
        ]}
      />
      <TableCard
        title="Throttling"
        rows={rowsOf(report.power).flatMap(({ name, throttling }) =>
          rowsOf(throttling).map((row) => ({ ...row, name })),
        )}
        columns={["name", "cause", "time_ns", share("time_pct"), "method"]}
      />
      <TableCard
        title="Energy by kernel"
        note={ESTIMATED}
        {...doc.table("kernel_energy")}
        columns={ENERGY}
      />
      <TableCard
        title="Energy by range"
        note={ESTIMATED}
        {...doc.table("range_energy")}
        columns={ENERGY}
      />
      <TableCard
        title="Throttled kernels"
        {...doc.table("throttled_kernels")}
        onName={toKernel}
        columns={[
          "name",
          "throttled_calls",
          "unthrottled_calls",
          "slowdown_pct",
          "lost_ns",
          "throttled_sm_clock_mhz=Clock",
          "unthrottled_sm_clock_mhz=When not",
          "causes",
        ]}
      />
      <TableCard
        title="Repeats"
        {...doc.table("repeats")}
        onName={toKernel}
        columns={[
          "name",
          "runs",
          "mean_ns",
          "spread_pct",
          "min_ns",
          "max_ns",
          "explained_by_clock_pct",
        ]}
      />
      {rowsOf(report.sections).map((section) => (
        <TableCard
          title={textOf(section.name)}
          rows={rowsOf(section.rows)}
          whenEmpty="No rows."
          columns={listOf(section.columns).map((key) => ({ key: textOf(key) }))}
        />
      ))}
    </div>
  );
}

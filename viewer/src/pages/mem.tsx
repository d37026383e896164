import { listOf, numberOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { counted, field, fileName, heading } from "../format";
import { Card, Fields, Figures, figuresOf, Notices, Title, Warnings } from "../ui/parts";
import { Frames, placeOf, Stack } from "../ui/stack";
import { type Column, Table, TableCard } from "../ui/table";

const FACTS = ["kernel", "call", "access", "size_bytes", "block", "thread", "found_by", "pid"];

const inBytes = (count: number) => counted(count, "byte");

/** In whole bytes, since a fault is often only a few away from what was meant. */
function placeIn(allocation: Row, offset?: number): string {
  const size = Number(allocation.bytes);
  const freed = allocation.freed ? ", already freed" : "";
  const what = `${inBytes(size)} of ${textOf(allocation.memory)} memory${freed}`;
  if (offset === undefined) return `It concerns ${what}.`;
  if (offset < 0) return `It starts ${inBytes(-offset)} before the start of ${what}.`;
  if (offset === size) return `It starts right at the end of ${what}.`;
  if (offset > size) return `It starts ${inBytes(offset - size)} past the end of ${what}.`;
  return `It is at offset ${offset.toLocaleString("en")} of ${what}.`;
}

function Fault({ error }: { error: Row }) {
  const allocation = rowOf(error.allocation);
  const times = (error.count_is_minimum ? "at least " : "") + counted(Number(error.count), "time");
  return (
    <Card
      title={heading(textOf(error.kind).replaceAll("-", " "))}
      note={[placeOf(error), times].filter(Boolean).join(", ")}
    >
      {allocation.bytes !== undefined && (
        <p class="lead">{placeIn(allocation, numberOf(error.offset_bytes))}</p>
      )}
      <Fields
        row={{ ...error, found_by: textOf(error.found_by).replaceAll("_", " ") || undefined }}
        keys={FACTS}
      />
      <Stack title="On the device" of={error.device_stack} />
      <Stack title="On the host" of={error.host_stack} />
      <Stack title="Allocated" of={allocation.stack} />
      <Stack title="Freed" of={allocation.freed_stack} />
    </Card>
  );
}

const STACK: Column = {
  key: "stack",
  title: "Allocated at",
  show: (row) => (
    <details>
      <summary>
        {rowsOf(row.stack).slice(0, 3).map(placeOf).map(fileName).join(" ← ") || "(unknown)"}
      </summary>
      <Frames of={row.stack} />
    </details>
  ),
};
const HOLDERS = ["bytes=Size", "count", "memory", "call", STACK];

function headlineOf(report: Row): string {
  const [errors, leaks] = [rowsOf(report.errors), rowsOf(report.leaks)];
  const leaked = leaks.length > 0 && `${field("bytes", rowOf(report.totals).leaked_bytes)} leaked`;
  if (errors.length > 0)
    return [counted(errors.length, "memory error"), leaked].filter(Boolean).join(", ");
  // Reports of earlier releases have no verdict.
  if (report.verdict === "none" || (!report.verdict && report.complete === false))
    return "No verdict";
  if (leaked) return report.verdict === "clean" ? `No bad access found, ${leaked}` : leaked;
  return report.verdict === "errors" ? "The check failed" : "No memory error found";
}

export function MemReport({ report }: { report: Row }) {
  const [run, totals] = [rowOf(report.run), rowOf(report.totals)];
  const errors = rowsOf(report.errors);
  const unchecked = listOf(report.unchecked).map(textOf);
  return (
    <div class="page">
      <Title text={headlineOf(report)}>
        {listOf(run.command).join(" ")}
        {run.check !== undefined && ` · ${textOf(run.check)} check`}
      </Title>
      <Notices lines={listOf(report.no_verdict_because).map(textOf)} />
      <Warnings report={report} />
      <Figures
        of={[
          ...figuresOf(
            totals,
            "errors",
            "leaked_bytes",
            "allocations",
            "frees",
            "launches",
            "suppressed",
          ),
          ...figuresOf(run, "exit_status"),
        ]}
      />
      {errors.map((error) => (
        <Fault error={error} />
      ))}
      {rowsOf(report.failed_allocations).map((failure) => (
        <Card
          title={`An allocation of ${field("bytes", failure.bytes)} failed`}
          note={placeOf(failure)}
        >
          <Fields row={failure} keys={["error", "device", "held_bytes", "count"]} />
          <Stack title="Asked for" of={failure.stack} />
          {rowsOf(failure.holders).length > 0 && (
            <Table rows={rowsOf(failure.holders)} columns={HOLDERS} />
          )}
        </Card>
      ))}
      <TableCard title="Leaks" rows={rowsOf(report.leaks)} columns={HOLDERS} />
      <TableCard
        title="Held by an allocator's cache"
        rows={rowsOf(report.cached)}
        columns={HOLDERS}
      />
      {rowsOf(report.peaks).map((peak) => (
        <TableCard
          title={`At the peak of ${field("bytes", peak.bytes)}`}
          note={field("device", peak.device)}
          rows={rowsOf(peak.holders)}
          columns={HOLDERS}
        />
      ))}
      {unchecked.length > 0 && (
        <Card title="Not checked">
          <ul>
            {unchecked.map((text) => (
              <li>{text}</li>
            ))}
          </ul>
        </Card>
      )}
    </div>
  );
}

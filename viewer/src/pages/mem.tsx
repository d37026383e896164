import { useState } from "preact/hooks";
import { listOf, lowestOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { counted, field, fileName, asTyped } from "../format";
import { Fault } from "../ui/fault";
import { Card, Fields, Figures, figuresOf, Notices, Title, Warnings } from "../ui/parts";
import { Frames, placeOf, Stack } from "../ui/stack";
import { type Column, holds, Table, TableCard } from "../ui/table";
import type { PageProps } from "./page";

function Faults({ doc, update }: PageProps) {
  const errors = rowsOf(doc.report.errors);
  const [text, setText] = useState("");
  const part = asTyped(text.trim());
  const show = async (error: Row) => {
    const lane = (await doc.trace()).layout.lanes.findIndex(({ kind }) => kind === "error");
    const start = Number(error.time_ns);
    // Near enough to tell it from the next.
    const nearest = lowestOf(
      errors.map((each) => Math.abs(Number(each.time_ns) - start) || Infinity),
    );
    const view =
      nearest < Infinity ? { from: start - 4 * nearest, to: start + 4 * nearest } : undefined;
    update({ page: "timeline", view, selected: { doc: doc.id, lane, start }, panels: 65 });
  };
  return (
    <>
      {errors.length > 1 && (
        <input
          type="search"
          placeholder="Filter by kernel, function or file"
          aria-label="Filter the errors"
          onInput={(event) => setText(event.currentTarget.value)}
        />
      )}
      {errors.map(
        (error) =>
          holds(error, part) && (
            <Fault error={error}>
              {doc.hasTrace && (
                <button class="link" onClick={() => show(error)}>
                  Show it in the timeline
                </button>
              )}
            </Fault>
          ),
      )}
    </>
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

export function MemReport(props: PageProps) {
  const { report } = props.doc;
  const [run, totals] = [rowOf(report.run), rowOf(report.totals)];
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
      <Faults {...props} />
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
      <TableCard
        title="Growth"
        note="places whose allocations pile up"
        rows={rowsOf(report.memory_growth)}
        columns={["bytes_per_iteration=Each time", "bytes=At the end", STACK]}
      />
      <TableCard
        title="How kernels were checked"
        rows={rowsOf(report.kernels)}
        columns={["name", "check", "launches", "not_inline_because", "unchecked_instructions"]}
      />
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

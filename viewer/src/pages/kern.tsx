import { listOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { counted, field, fileName } from "../format";
import { Card, Fields, Figures, figuresOf, Title, Warnings } from "../ui/parts";
import { Reveal } from "../ui/scrolling";
import { type Column, share, TableCard } from "../ui/table";
import type { PageProps } from "./page";

const OCCUPANCY = [
  { ...share("occupancy_pct"), title: "Occupancy" },
  "limited_by",
  "best_block_threads=Best block",
  { key: "next_occupancy_pct", title: "Next step", show: nextStepOf },
];

function nextStepOf(row: Row): string {
  const savings = [
    Number(row.registers_to_save) > 0 && counted(Number(row.registers_to_save), "register"),
    Number(row.shared_bytes_to_save) > 0 &&
      `${field("bytes", row.shared_bytes_to_save)} of shared memory`,
  ];
  const block =
    row.next_block_threads === undefined ? "" : `, at block ${field("", row.next_block_threads)}`;
  return `${field("_pct", row.next_occupancy_pct)}: save ${savings.filter(Boolean).join(" and ")}${block}`;
}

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

/** A row is about the device. Its code may have been built for an earlier architecture. */
const withTargets = (rows: unknown) =>
  rowsOf(rows).map((row) => ({
    ...row,
    name: row.name ?? row.kernel,
    device: row.device ?? row.arch,
    code_for: row.device !== undefined && row.device !== row.arch ? row.arch : undefined,
  }));
const TARGETS = ["device=Architecture", "code_for=Code built for"];

export function KernReport({ doc: { report }, state, update }: PageProps) {
  const archs = [...new Set(withTargets(report.kernels).map((row) => textOf(row.device)))];
  const chosen = (rows: unknown) =>
    withTargets(rows).filter((row) => !state.arch || row.device === state.arch);
  const binaries = listOf(rowOf(report.run).binaries).map(textOf).map(fileName);
  const totals = rowOf(report.totals);
  return (
    <div class="page">
      <Title text={binaries.join(", ")}>
        Code for {listOf(totals.archs).join(" · ") || "no architecture"}
      </Title>
      <Warnings report={report} />
      {archs.length > 1 && (
        <div class="actions">
          <select
            aria-label="Architecture"
            value={state.arch ?? ""}
            onChange={({ currentTarget: { value } }) => update({ arch: value || undefined })}
          >
            <option value="">Every architecture</option>
            {archs.map((arch) => (
              <option>{arch}</option>
            ))}
          </select>
        </div>
      )}
      <Figures of={figuresOf(totals, "kernels", "launches", "errors", "compared")} />
      <TableCard title="Unreadable parts" rows={rowsOf(report.errors)} />
      <TableCard
        title="Problems"
        rows={chosen(report.problems)}
        columns={[toned("severity"), "name", ...TARGETS, "rule", "message"]}
      />
      <TableCard
        title="Against the baseline"
        rows={rowsOf(report.changes)}
        columns={["name", toned("change"), "arch", "measure", "before", "after"]}
      />
      <TableCard
        title="Launches"
        rows={chosen(report.launches)}
        columns={[
          "name",
          toned("verdict"),
          ...TARGETS,
          "grid",
          "block",
          "dynamic_shared_bytes",
          ...OCCUPANCY,
        ]}
      />
      <TableCard
        title="Kernels"
        rows={chosen(report.kernels)}
        first={30}
        whenEmpty="It holds none."
        onName={(row) => update({ kernel: textOf(row.name) })}
        columns={[
          "name",
          ...TARGETS,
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
      <Reveal whenever={state.kernel} />
      {chosen(report.kernels)
        .filter((row) => row.name === state.kernel)
        .map((row) => (
          <Card title={`On ${textOf(row.device)}`} note={textOf(row.name)}>
            <Fields row={{ ...row, name: undefined }} />
          </Card>
        ))}
    </div>
  );
}

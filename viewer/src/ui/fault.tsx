import type { ComponentChildren } from "preact";
import { type Row, rowOf, textOf } from "../data/json";
import { counted, heading } from "../format";
import { Card, Fields } from "./parts";
import { placeOf, Stack } from "./stack";

const FACTS = [
  "kernel",
  "call",
  "access",
  "size_bytes",
  "offset_bytes",
  "allocation_bytes",
  "memory",
  "variable",
  "block",
  "thread",
  "found_by",
  "skipped",
  "ptx_line",
  "other_suspects",
  "pid",
];

/** One of a memory check's errors. */
export function Fault({ error, children }: { error: Row; children?: ComponentChildren }) {
  const allocation = rowOf(error.allocation);
  const count = error.count === 1 ? "once" : counted(Number(error.count), "time");
  const times = (error.count_is_minimum ? "at least " : "") + count;
  return (
    <Card
      title={heading(textOf(error.kind).replaceAll("-", " "))}
      note={[placeOf(error), times].filter(Boolean).join(", ")}
    >
      <p class="lead">{textOf(error.message)}</p>
      {children}
      <Fields
        row={{
          ...error,
          allocation_bytes: allocation.bytes,
          memory: allocation.memory,
          variable: allocation.variable,
          found_by: textOf(error.found_by).replaceAll("_", " ") || undefined,
        }}
        keys={FACTS}
      />
      <Stack title="On the device" of={error.device_stack} />
      {error.line_hint !== undefined && <p class="muted">({textOf(error.line_hint)})</p>}
      <Stack title="The other thread" of={rowOf(error.other).device_stack} />
      <Stack title="At one of" of={error.traps} />
      <Stack title="On the host" of={error.host_stack} />
      <Stack title="Allocated" of={allocation.stack} />
      <Stack title="Freed" of={allocation.freed_stack} />
    </Card>
  );
}

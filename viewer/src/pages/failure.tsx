import { listOf, type Row, rowOf, textOf } from "../data/json";
import { Card } from "../ui/parts";
import { Stack } from "../ui/stack";

const FIRST_SIGNAL = 129;

/** The kernel that stopped the GPU or never ended, or else a program that did not end well. */
export function FailureCard({ report }: { report: Row }) {
  const failure = rowOf(report.failure);
  const status = Number(rowOf(report.run).exit_status ?? 0);
  if (failure.kind === "out_of_memory" || (failure.kind === undefined && status === 0)) return null;
  const signal = status >= FIRST_SIGNAL ? `, as after signal ${status - FIRST_SIGNAL + 1}` : "";
  const title =
    failure.kind === undefined
      ? `The program ended with exit status ${status}${signal}`
      : textOf(failure.message) || `Failure: ${textOf(failure.kind)} in ${textOf(failure.kernel)}`;
  return (
    <Card title={title}>
      {failure.kind === undefined && <p class="muted">The trace has no kernel that is at fault.</p>}
      {listOf(failure.lines)
        .map(textOf)
        .map((line) => (
          <p class="name" title={line}>
            {line}
          </p>
        ))}
      <Stack title="Launched from" of={failure.stack} />
    </Card>
  );
}

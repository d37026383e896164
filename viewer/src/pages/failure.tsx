import { listOf, type Row, rowOf, textOf } from "../data/json";
import { Card, Fields } from "../ui/parts";
import { placeOf, Stack } from "../ui/stack";

const FIRST_SIGNAL = 129;
const TITLES = new Map([
  ["fault", "A kernel faulted"],
  ["assert", "A device-side assert failed"],
  ["hang", "A kernel was still running"],
]);

/** For a saved report whose failure has the facts, but no sentences. */
function Facts({ failure }: { failure: Row }) {
  const suspects = listOf(failure.other_suspects).map(textOf).join(", ");
  return (
    <>
      <p class="lead bad whole">{textOf(failure.kernel ?? failure.kernel_absent_because)}</p>
      <Fields
        row={{
          ...failure,
          launched_at: placeOf(rowOf(failure.launched_from)) || undefined,
          other_suspects: suspects || undefined,
        }}
        keys={["launched_at", "error", "stalled_ns", "other_suspects", "pid"]}
      />
    </>
  );
}

/** The kernel that stopped the GPU or never ended, or else a program that did not end well. */
export function FailureCard({ report }: { report: Row }) {
  const failure = rowOf(report.failure);
  const status = Number(rowOf(report.run).exit_status ?? 0);
  if (failure.kind === "out_of_memory" || (failure.kind === undefined && status === 0)) return null;
  const signal = status >= FIRST_SIGNAL ? `, as after signal ${status - FIRST_SIGNAL + 1}` : "";
  const title =
    failure.kind === undefined
      ? `The program ended with exit status ${status}${signal}`
      : textOf(failure.message) || (TITLES.get(textOf(failure.kind)) ?? "The run failed");
  return (
    <Card title={title}>
      {failure.kind === undefined && <p class="muted">The trace has no kernel that is at fault.</p>}
      {failure.kind !== undefined && failure.message === undefined && <Facts failure={failure} />}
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

import { listOf, type Row, rowOf, textOf } from "../data/json";
import { Card, Fields } from "../ui/parts";
import { placeOf, Stack } from "../ui/stack";

const TITLES = new Map([
  ["fault", "A kernel faulted"],
  ["assert", "A device-side assert failed"],
  ["hang", "A kernel was still running"],
]);

/** The kernel that stopped the GPU, or never ended. */
export function FailureCard({ failure }: { failure: Row }) {
  if (failure.kind === undefined || failure.kind === "out_of_memory") return null;
  const suspects = listOf(failure.other_suspects).map(textOf).join(", ");
  return (
    <Card title={TITLES.get(textOf(failure.kind)) ?? "The run failed"}>
      <p class="lead bad whole">{textOf(failure.kernel ?? failure.kernel_absent_because)}</p>
      <Fields
        row={{
          ...failure,
          launched_at: placeOf(rowOf(failure.launched_from)) || undefined,
          other_suspects: suspects || undefined,
        }}
        keys={["launched_at", "error", "stalled_ns", "other_suspects", "pid"]}
      />
      <Stack title="Launched from" of={failure.stack} />
    </Card>
  );
}

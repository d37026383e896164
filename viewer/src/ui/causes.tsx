import { textOf } from "../data/json";
import { heading } from "../format";
import type { Column } from "./table";

const CAUSES = new Map([
  ["host_late", "The host was late to launch"],
  ["synchronisation", "A synchronisation"],
  ["allocation", "Allocating or freeing"],
  ["blocking_copy", "A blocking copy"],
  ["compilation", "Building or loading code"],
  ["collective", "Waiting for other ranks in MPI"],
  ["other_stream", "Waiting for another stream"],
  ["launch_latency", "Launched work took time to start"],
  ["held_back", "Launched work was held back"],
  ["unknown", "Unknown: its launch was not recorded"],
  ["outside", "Before the first work, or after the last"],
  ["unlisted", "Not kept: the trace has 50,000 longer gaps"],
  ["unexplained", "The trace is not explained: see the overview"],
]);

export const causeOf = (cause: unknown) => CAUSES.get(textOf(cause)) ?? heading(textOf(cause));

export const CAUSE: Column = { key: "cause", show: (row) => causeOf(row.cause) };

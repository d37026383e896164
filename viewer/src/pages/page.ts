import type { Doc } from "../data/doc";
import { type Row, textOf } from "../data/json";
import { exactly } from "../data/source";
import type { Span } from "../data/protocol";
import { FRESH, type State, type Update } from "../state";
import { padded } from "../timeline/viewport";
import { useAsync } from "../ui/async";

export interface PageProps {
  doc: Doc;
  base?: Doc;
  state: State;
  update: Update;
  open: (id: number) => Promise<Doc>;
  /** Explains a trace that was too large to be explained unasked. */
  explain: () => Promise<void>;
}

/** Goes to a stretch of the timeline, and marks it. */
export function marking(span: Span): Partial<State> {
  const mark = { from: Math.round(span.from), to: Math.round(Math.max(span.to, span.from + 1)) };
  return {
    page: "timeline",
    mark,
    view: padded(mark, 0.15),
    selected: undefined,
    search: undefined,
    evidence: undefined,
    rows: undefined,
    reveal: "kernel",
  };
}

/** Goes to the timeline, and lights the events of just that row's name. */
export const finding = (row: Row, kind?: string): Partial<State> => ({
  ...FRESH,
  page: "timeline",
  search: exactly(textOf(row.name), kind),
});

/** The launch that the user made the baseline, in any document. */
export function usePinned({ state: { pinned }, open }: PageProps) {
  const outcome = useAsync(async () => {
    if (!pinned) return undefined;
    const trace = await (await open(pinned.doc)).trace();
    const event = await trace.events.event({ start: pinned.start, lane: pinned.lane });
    return event ? { event, name: trace.nameOf(event.item) } : undefined;
  }, [pinned]);
  return outcome.value;
}

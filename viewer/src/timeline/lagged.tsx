import { useMemo, useState } from "preact/hooks";
import type { Trace } from "../data/doc";
import type { Item, Span } from "../data/protocol";
import type { State, Update } from "../state";
import { Timeline, type TimelineProps } from "./timeline";
import { shifted } from "./viewport";

/**
 * How much later the same moment comes in `other`, and what the mark is there. Two traces meet at
 * the iteration in which the mark starts, or else at their first iterations or kernels. A part of
 * an iteration is the same share of it in both.
 */
export function counterpart(main: Trace, other: Trace, mark?: Span): { lag: number; mark?: Span } {
  if (other === main) return { lag: 0, mark };
  const inOther = (ns: number, own?: Item) => {
    const twin = own && other.iterations.items[own.name - 1];
    return twin && Math.round(twin.start + ((ns - own.start) / (own.high || 1)) * twin.high);
  };
  const whole = main.iterationAt(mark);
  const from = mark && inOther(mark.from, whole ?? main.iterationOver(mark.from));
  if (mark && from !== undefined) {
    const lag = from - mark.from;
    const to = inOther(mark.to, whole ?? main.iterationOver(mark.to - 1)) ?? mark.to + lag;
    return { lag, mark: { from, to: Math.max(to, from + 1) } };
  }
  const [first, its] = [main.iterations.items[0], other.iterations.items[0]];
  const lag = first && its ? its.start - first.start : other.firstKernel - main.firstKernel;
  return { lag, mark: mark && shifted(mark, lag) };
}

/** A timeline whose own times are `lag` later than the view that it is given and gives back. */
export function Lagged(props: TimelineProps & { lag: number; main: Trace }) {
  const { lag, main, trace } = props;
  const [own, setOwn] = useState<Pick<State, "toggled" | "rows">>({});
  const view = useMemo(() => shifted(props.view, lag), [props.view, lag]);
  const update: Update = (change, isJump) => {
    if (trace !== main && ("toggled" in change || "rows" in change))
      return setOwn((before) => ({ ...before, ...change }));
    const mark = change.mark && counterpart(trace, main, change.mark).mark;
    // A new mark brings a new lag, and the timeline that was marked must stay where it is.
    const next = mark ? counterpart(main, trace, mark).lag : lag;
    const moved = change.view ?? (next !== lag ? view : undefined);
    props.update(
      { ...change, ...(moved && { view: shifted(moved, -next) }), ...(mark && { mark }) },
      isJump,
    );
  };
  return (
    <Timeline
      {...{ ...props, view, update }}
      {...(trace !== main && { toggled: own.toggled, rows: own.rows })}
      extent={shifted(props.extent, lag)}
    />
  );
}

import { useMemo, useState } from "preact/hooks";
import type { Trace } from "../data/doc";
import type { Span } from "../data/protocol";
import type { Update } from "../state";
import { Timeline, type TimelineProps } from "./timeline";
import { shifted } from "./viewport";

/**
 * How much later the same moment comes in `other`, and what the mark is there. Two traces meet at
 * the marked iteration, or else at their first iterations or kernels.
 */
export function counterpart(main: Trace, other: Trace, mark?: Span): { lag: number; mark?: Span } {
  if (other === main) return { lag: 0, mark };
  const marked = main.iterationAt(mark);
  const twin = marked && other.iterations.items[marked.name - 1];
  if (twin) return { lag: twin.start - marked.start, mark: { from: twin.start, to: twin.end } };
  const [first, its] = [main.iterations.items[0], other.iterations.items[0]];
  const lag = first && its ? its.start - first.start : other.firstKernel - main.firstKernel;
  return { lag, mark: mark && shifted(mark, lag) };
}

/** A timeline whose own times are `lag` later than the view that it is given and gives back. */
export function Lagged(props: TimelineProps & { lag: number; ownsFolds: boolean }) {
  const { lag, ownsFolds } = props;
  const [toggled, setToggled] = useState<number[]>();
  const view = useMemo(() => shifted(props.view, lag), [props.view, lag]);
  const update: Update = (change) => {
    if (change.toggled && !ownsFolds) return setToggled(change.toggled);
    props.update({
      ...change,
      ...(change.view && { view: shifted(change.view, -lag) }),
      ...(change.mark && { mark: shifted(change.mark, -lag) }),
    });
  };
  return (
    <Timeline
      {...{ ...props, view, update }}
      extent={shifted(props.extent, lag)}
      toggled={ownsFolds ? props.toggled : toggled}
    />
  );
}

import type { Span } from "../data/protocol";

const NARROWEST_NS = 10;

export const lengthOf = (span: Span) => span.to - span.from;
export const shifted = (span: Span, by: number): Span => ({
  from: span.from + by,
  to: span.to + by,
});

/** With a margin on both sides, as a share of its length. */
export function padded(span: Span, share: number): Span {
  const margin = Math.max(lengthOf(span) * share, (NARROWEST_NS - lengthOf(span)) / 2);
  return { from: span.from - margin, to: span.to + margin };
}

/** No wider than twice the trace, and never wholly beside it. */
export function confined(view: Span, extent: Span): Span {
  const length = Math.max(NARROWEST_NS, Math.min(lengthOf(view), 2 * lengthOf(extent)));
  const middle = Math.max(extent.from, Math.min(extent.to, view.from + lengthOf(view) / 2));
  return { from: middle - length / 2, to: middle + length / 2 };
}

/** The time at `share` of the width stays where it is. */
export function zoomed(view: Span, factor: number, share: number, extent: Span): Span {
  const widest = Math.max(lengthOf(view), 1.25 * lengthOf(extent));
  const length = Math.max(NARROWEST_NS, Math.min(lengthOf(view) * factor, widest));
  const from = view.from + share * (lengthOf(view) - length);
  return confined({ from, to: from + length }, extent);
}

/** The same view where it shows the span well enough, and otherwise one that does. */
export function revealing(view: Span, span: Span): Span {
  const length = Math.max(lengthOf(span), 1);
  if (length < lengthOf(view) / 100) return padded(span, 3);
  if (span.from >= view.from && span.to <= view.to) return view;
  if (length > 0.8 * lengthOf(view)) return padded(span, 0.15);
  return shifted(view, span.from + length / 2 - (view.from + lengthOf(view) / 2));
}

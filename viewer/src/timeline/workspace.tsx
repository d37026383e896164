import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Trace } from "../data/doc";
import { firstWhere, placeOf } from "../data/items";
import { highestOf, lowestOf, rowsOf } from "../data/json";
import type { EventDetails, Item, Span } from "../data/protocol";
import { counted, duration, plain } from "../format";
import { Stack } from "../stacks/frames";
import type { State, Update } from "../state";
import { Failure, useAsync } from "../ui/async";
import { Fault } from "../ui/fault";
import { useKeys } from "../ui/keys";
import { Notice } from "../ui/parts";
import { CollectivePanel } from "./collective_panel";
import { EventPanel } from "./event_panel";
import { IntervalPanel } from "./interval_panel";
import { Panels } from "./panels";
import { Search } from "./search";
import { counterpart, Lagged } from "./lagged";
import { confined, lengthOf, padded, revealing, shifted, zoomed } from "./viewport";

export interface Shown {
  trace: Trace;
  caption?: string;
}

interface Props {
  /** The state's times and folds are the first one's. */
  shown: [Shown, ...Shown[]];
  pinned?: EventDetails;
  state: State;
  update: Update;
  children?: ComponentChildren;
}

const spanOf = (item: Item): Span => ({ from: item.start, to: item.end });

function Limits({ trace }: { trace: Trace }) {
  const { grain } = trace.events;
  const { untimed, points_left_out: points, collectives_left_out: collectives } = trace.layout;
  const listed = trace.iterations.items.length;
  return (
    <>
      {grain > 0 && (
        <Notice>
          Reduced to fit one file: events within {duration(grain)} of each other are merged, and
          only the longest of them can be selected or found. The report counts every event. For all
          of them, run igt view on the trace.
        </Notice>
      )}
      {untimed > 0 && (
        <Notice>Not shown: {counted(untimed, "launch", "launches")} with no time.</Notice>
      )}
      {points > 0 && (
        <Notice>
          Not shown: {counted(points, "point")} of further curves, since the timeline has no room
          for more. igt report --curves lists them all.
        </Notice>
      )}
      {collectives > 0 && (
        <Notice>
          Not linked across ranks: the last {counted(collectives, "collective")}. To see them, run
          igt view with --from.
        </Notice>
      )}
      {listed > 0 && listed < trace.iterationCount && (
        <Notice>
          Only the first {plain(listed)} of {counted(trace.iterationCount, "iteration")} are marked.
          To see later ones, run igt view with --from.
        </Notice>
      )}
    </>
  );
}

/** One timeline, or several that move together, with the tools and panels around them. */
export function Workspace({ shown, pinned, state, update, children }: Props) {
  const main = shown[0].trace;
  const { mark, selected } = state;
  const lagOf = (trace: Trace) => counterpart(main, trace, mark).lag;
  const markIn = (trace: Trace) => counterpart(main, trace, mark).mark;
  const spans = shown.map(({ trace }) => shifted(trace.extent, -lagOf(trace)));
  const extent = {
    from: lowestOf(spans.map((s) => s.from)),
    to: highestOf(spans.map((s) => s.to)),
  };
  const view = useMemo(
    () => confined(state.view ?? padded(extent, 0.02), extent),
    [state.view, extent.from, extent.to],
  );
  const owner = shown.find(({ trace }) => trace.doc === selected?.doc)?.trace;
  const details = useAsync(
    async () =>
      owner && selected ? owner.events.event({ start: selected.start, lane: selected.lane }) : null,
    [owner, selected],
  );
  const event = details.value ?? undefined;
  const inMain = (trace: Trace, span: Span) => shifted(span, -lagOf(trace));
  const eventSpan = owner && event && inMain(owner, spanOf(event.item));

  const setView = (next: Span, isJump?: boolean) =>
    update({ view: confined(next, extent) }, isJump);
  const zoom = (factor: number) => () => {
    const middle =
      eventSpan && (eventSpan.from + lengthOf(eventSpan) / 2 - view.from) / lengthOf(view);
    setView(zoomed(view, factor, middle && middle > 0 && middle < 1 ? middle : 0.5, extent));
  };
  const pan = (share: number) => () => setView(shifted(view, share * lengthOf(view)));
  const select = (trace: Trace, item: Item, span = inMain(trace, spanOf(item))) =>
    update({ selected: { doc: trace.doc, ...placeOf(item) }, view: revealing(view, span) }, true);
  const follow = (link?: Item) => {
    if (!owner || !eventSpan || !link) return;
    const { from, to } = inMain(owner, spanOf(link));
    select(owner, link, { from: Math.min(from, eventSpan.from), to: Math.max(to, eventSpan.to) });
  };
  const markIteration = (step: number) => () => {
    const { items } = main.iterations;
    const from = mark?.from ?? view.from;
    const place = firstWhere(
      items.length,
      (i) => (items[i]?.start ?? 0) >= from + (step > 0 ? 1 : 0),
    );
    const item = items[step > 0 ? place : place - 1];
    if (item) update({ mark: spanOf(item), view: revealing(view, spanOf(item)) }, true);
  };
  const focus = eventSpan ?? mark;
  const fit = () => focus && setView(padded(focus, 0.15), true);
  const [zoomIn, zoomOut, left, right] = [zoom(0.6), zoom(1 / 0.6), pan(-0.15), pan(0.15)];
  useKeys({
    ...{ w: zoomIn, "+": zoomIn, "=": zoomIn, s: zoomOut, "-": zoomOut },
    ...{ a: left, ArrowLeft: left, d: right, ArrowRight: right },
    0: () => update({ view: undefined }),
    f: fit,
    l: () => follow(event?.links[0] ?? event?.waits.at(-1)),
    m: () => eventSpan && lengthOf(eventSpan) > 0 && update({ mark: eventSpan }),
    "[": markIteration(-1),
    "]": markIteration(1),
    Escape: () => update(selected ? { selected: undefined } : { mark: undefined }),
  });

  const { kind, first, count } = event?.fields ?? {};
  const errors =
    kind === "error"
      ? rowsOf(owner?.owner.report.errors).slice(Number(first)).slice(0, Number(count))
      : [];
  const iteration = mark && main.iterationOver(mark.from);
  const isPinned = JSON.stringify(state.pinned) === JSON.stringify(selected);
  return (
    <div class="workspace">
      <div class="toolbar">
        <button aria-label="Zoom in" onClick={zoomIn}>
          +
        </button>
        <button aria-label="Zoom out" onClick={zoomOut}>
          −
        </button>
        <button onClick={() => update({ view: undefined })}>Everything</button>
        <button disabled={!focus} onClick={fit}>
          Zoom to {eventSpan ? "event" : "mark"}
        </button>
        <button
          disabled={!mark && !selected}
          onClick={() => update({ mark: undefined, selected: undefined })}
        >
          Clear
        </button>
        <span class="muted">
          {duration(lengthOf(view))} shown, {counted(main.layout.events, "event")} in all
        </span>
        <Search
          traces={shown.map(({ trace }) => trace)}
          text={state.search ?? ""}
          selected={owner && event && { trace: owner, item: event.item }}
          from={Math.floor(view.from)}
          onText={(search) => update({ search })}
          onFound={select}
        />
      </div>
      {children}
      {shown.map(({ trace }) => (
        <Limits trace={trace} />
      ))}
      {shown.map(({ trace, caption }) => (
        <Lagged
          key={trace.doc}
          lag={lagOf(trace)}
          {...{ trace, main, caption, extent, view, update }}
          mark={markIn(trace)}
          search={state.search}
          toggled={state.toggled}
          rows={state.rows}
          reveal={state.reveal}
          selected={trace === owner ? event : undefined}
        />
      ))}
      {!mark && !owner ? (
        <p class="hint">
          Click an event for its details. Shift and drag to mark an interval. Press ? for the keys.
        </p>
      ) : (
        <Panels
          share={state.panels ?? (shown.length > 1 ? 24 : 30)}
          resize={(panels) => update({ panels })}
        >
          {details.error && <Failure text={details.error} />}
          {errors.map((error) => (
            <div class="panel">
              <Fault error={error} />
            </div>
          ))}
          {owner && event && errors.length === 0 && (
            <>
              <CollectivePanel trace={owner} {...{ event, follow }} />
              <EventPanel trace={owner} {...{ event, pinned, isPinned, follow, update }} />
            </>
          )}
          {event && event.stack.length > 0 && (
            <Stack
              title={event.fields.kind === "sample" ? "Stack" : "Launched from"}
              frames={event.stack}
            />
          )}
          {mark &&
            shown.map(({ trace, caption }) =>
              iteration && iteration.name > (trace.iterations.items.length || Infinity) ? (
                <p class="panel muted">
                  {caption} has no iteration {iteration.name}.
                </p>
              ) : (
                <IntervalPanel
                  key={trace.doc}
                  {...{ trace, caption }}
                  mark={markIn(trace) ?? mark}
                  show={(span) => setView(padded(inMain(trace, span), 0.15), true)}
                />
              ),
            )}
        </Panels>
      )}
    </div>
  );
}

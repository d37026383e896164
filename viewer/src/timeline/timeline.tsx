import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ITERATION_LANE, type Trace } from "../data/doc";
import { placeOf } from "../data/items";
import type { EventDetails, Span } from "../data/protocol";
import { heading } from "../format";
import type { Update } from "../state";
import { useKeys } from "../ui/keys";
import { useSize } from "../ui/plot";
import { type Controls, followGestures } from "./gestures";
import { Painter } from "./paint";
import { RowCache } from "./row_cache";
import type { Scene } from "./scene";
import { type Hover, Tooltip } from "./tooltip";
import { LEVEL_HEIGHT, RULER_HEIGHT, topOfLane, type Track, tracksOf } from "./tracks";
import { confined, padded } from "./viewport";

export interface TimelineProps {
  trace: Trace;
  /** What the view may cover. */
  extent: Span;
  view: Span;
  mark?: Span;
  selected?: EventDetails;
  search?: string;
  toggled?: number[];
  /** How far they are scrolled. */
  rows?: number;
  reveal?: string;
  caption?: string;
  update: Update;
}

const LABEL_WIDTH = 230;

function Label({ track, onToggle }: { track: Track; onToggle: () => void }) {
  const { row, isFolded, top, height, indent } = track;
  const text =
    row.kind !== "curve" ? row.label : heading(row.label.replace(/^throttle$/, "throttled"));
  const style = { top: RULER_HEIGHT + top, height, paddingLeft: 20 + 12 * indent };
  const look = { class: `label ${row.kind}`, title: text, style };
  if (isFolded === undefined) return <div {...look}>{text}</div>;
  return (
    <button {...look} aria-label={text} aria-expanded={!isFolded} onClick={onToggle}>
      {text}
    </button>
  );
}

/** The rows of one trace, over its time axis. */
export function Timeline(props: TimelineProps) {
  const { trace, view, mark, selected, search, toggled, update } = props;
  const { ref: scroller, width: wholeWidth, height } = useSize<HTMLDivElement>();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [scroll, setScroll] = useState(0);
  const reported = useRef<number>();
  useLayoutEffect(() => {
    if (height > 0 && props.rows !== reported.current)
      scroller.current?.scrollTo(0, (reported.current = props.rows) ?? 0);
  }, [props.rows, height]);
  const [hover, setHover] = useState<Hover>();
  const [version, setVersion] = useState({});
  const cache = useMemo(() => new RowCache(trace, () => setVersion({})), [trace]);
  const tracks = useMemo(() => tracksOf(trace, toggled ?? []), [trace, toggled]);
  const labelWidth = Math.min(LABEL_WIDTH, Math.round(wholeWidth / 3));
  const width = wholeWidth - labelWidth;
  const visible = tracks.filter(
    (each) => each.top + each.height > scroll && each.top < scroll + height,
  );
  const scene: Scene = { ...props, cache, tracks, visible, width, height, scroll };
  const rows = visible.filter((each) => each.look !== "heading").map((each) => each.id);
  const isSettled = width > 0 && cache.want(rows, view, width, search?.trim() ?? "");

  const theme = document.documentElement.dataset.theme;
  useLayoutEffect(() => {
    const pen = canvas.current?.getContext("2d", { alpha: false });
    if (pen) new Painter(pen, scene).paint();
  }, [version, tracks, view, mark?.from, mark?.to, selected, width, height, scroll, theme]);

  // Beside another, it has little height, and the kernels are what is compared. Otherwise rows
  // that the user has scrolled stay where they are.
  const revealed = useRef<number>();
  useLayoutEffect(() => {
    const wanted = props.caption ? "kernel" : props.rows === revealed.current && props.reveal;
    const isOfKind = (lane: number) => trace.layout.lanes[lane]?.kind === wanted;
    const first = tracks.find(
      ({ look, row }) => look !== "heading" && (row.label === wanted || row.lanes.some(isOfKind)),
    );
    if (!first || height === 0) return;
    scroller.current?.scrollTo(
      0,
      Math.max(scroll, first.top + first.height + RULER_HEIGHT - height),
    );
    revealed.current = Math.round(scroller.current?.scrollTop ?? 0) || undefined;
  }, [trace, height, props.reveal]);

  useLayoutEffect(() => {
    const top = selected && topOfLane(tracks, selected.item.lane);
    if (top === undefined || height === 0) return;
    const lowest = top + RULER_HEIGHT + 2 * LEVEL_HEIGHT - height;
    scroller.current?.scrollTo(0, Math.max(lowest, Math.min(scroll, top)));
  }, [selected, height]);

  const controls: Controls = {
    scene,
    // Several events can come before the next picture, and each builds on the last.
    setView: (next) => update({ view: (scene.view = confined(next, props.extent)) }),
    setMark: (next) => update({ mark: next }),
    scrollBy: (pixels) => scroller.current?.scrollBy(0, pixels),
    hover: (hit, event) => setHover(hit && { hit, x: event.clientX, y: event.clientY }),
    choose(hit, twice) {
      const item = hit?.track.look === "events" ? hit.item : undefined;
      if (twice && hit) controls.setView(padded({ from: hit.item.start, to: hit.item.end }, 0.15));
      else if (item?.lane === ITERATION_LANE)
        update({ mark: { from: item.at, to: item.at + item.high } });
      else update({ selected: item && { doc: trace.doc, ...placeOf(item) } });
    },
  };
  const latest = useRef(controls);
  latest.current = controls;
  useLayoutEffect(() => {
    const ending = new AbortController();
    if (canvas.current) followGestures(canvas.current, () => latest.current, ending.signal);
    return () => ending.abort();
  }, []);
  useKeys({ ArrowUp: () => controls.scrollBy(-60), ArrowDown: () => controls.scrollBy(60) });

  const toggle = (id: number) => {
    const others = (toggled ?? []).filter((each) => each !== id);
    update({ toggled: toggled?.includes(id) ? others : [...others, id] });
  };
  const last = tracks.at(-1);
  return (
    <div class="timeline" aria-busy={!isSettled}>
      <div
        class="rows"
        ref={scroller}
        onScroll={({ currentTarget: { scrollTop } }) => {
          setScroll(scrollTop);
          update({ rows: (reported.current = Math.round(scrollTop) || undefined) });
        }}
      >
        <div
          class="labels"
          style={{ width: labelWidth, height: last && RULER_HEIGHT + last.top + last.height }}
        >
          <div class="corner" title={props.caption}>
            {props.caption}
          </div>
          {visible.map((track) => (
            <Label key={track.id} track={track} onToggle={() => toggle(track.id)} />
          ))}
        </div>
        <canvas ref={canvas} style={{ width, height }} aria-label="Timeline" />
      </div>
      {cache.error && (
        <p class="notice floats" role="alert">
          {cache.error}
        </p>
      )}
      {hover && <Tooltip trace={trace} hover={hover} />}
    </div>
  );
}

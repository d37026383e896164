import { useMemo } from "preact/hooks";
import type { Trace } from "../data/doc";
import { commonPart, timeIn } from "../data/items";
import { type Row, sumOf } from "../data/json";
import { Pager } from "../data/paged";
import type { HostTime, IntervalStatistics, NameTotals, Span } from "../data/protocol";
import { counted, duration, instant, percent } from "../format";
import { useAsync, When } from "../ui/async";
import { CAUSE, causeOf } from "../ui/causes";
import { Figures } from "../ui/parts";
import { type Column, named, Table } from "../ui/table";
import { lengthOf } from "./viewport";

interface Props {
  trace: Trace;
  mark: Span;
  caption?: string;
  show: (span: Span) => void;
}

interface Totals extends IntervalStatistics {
  /** For each gap. */
  causes: Row[];
}

const GAPS_LISTED = 5;
// While the mark is dragged, only where it rests is worth adding up.
const REST_MS = 120;

function figuresOf(
  trace: Trace,
  { devices, calls_at_edges, ...totals }: IntervalStatistics,
  mark: Span,
) {
  const names = [...totals.names, ...totals.rest];
  const recorded = commonPart(mark, trace.extent);
  const outside = lengthOf(mark) - Math.max(0, lengthOf(recorded));
  const paused = sumOf(trace.pauses.meeting(recorded).map((pause) => timeIn(recorded, pause)));
  const length = lengthOf(mark) - outside - paused;
  const kindOf = (each: NameTotals) => trace.layout.lanes[each.lane]?.kind ?? "";
  const figure = (label: string, count: number, time: number): [string, string] =>
    count === 0
      ? [label, "none recorded"]
      : [`${label} (${count.toLocaleString("en")})`, duration(time)];
  const sums = (own: NameTotals[]) =>
    [sumOf(own.map((each) => each.count)), sumOf(own.map((each) => each.total))] as const;
  const total = (label: string, kind: string) =>
    figure(label, ...sums(names.filter((each) => kindOf(each) === kind)));
  // A call can be far longer than the interval, so only its part inside counts.
  const calls = (label: string, category: string) => {
    const isOne = ({ name }: { name: number }) => trace.category(name) === category;
    let [count, time] = sums(names.filter((each) => kindOf(each) === "api" && isOne(each)));
    for (const { start, end } of calls_at_edges.filter(isOne)) {
      const inside = lengthOf(commonPart(mark, { from: start, to: end }));
      count += start < mark.from && inside > 0 ? 1 : 0;
      time += inside - (start < mark.from ? 0 : end - start);
    }
    return figure(label, count, time);
  };
  const hasMergedCalls = names.some((each) => each.name < 0 && kindOf(each) === "api");
  const bound = trace.events.grain > 0 ? "at least " : "";
  const floor = ([label, time]: [string, string]): [string, string] => [
    label,
    !hasMergedCalls ? time : /\d/.test(time) ? bound + time : "merged in this file",
  ];
  const idle = (trace.idleUnknown || length <= 0 ? [] : devices).map((each): [string, string] => [
    devices.length > 1 ? `Idle, ${trace.device(each.device)}` : "Idle",
    `${bound}${duration(each.idle)} (${percent((100 * each.idle) / length)})`,
  ]);
  return [
    total("Kernels", "kernel"),
    total("Copies", "copy"),
    ...idle,
    ["Paused", paused > 0 ? duration(paused) : ""] as [string, string],
    ["Outside the trace", outside > 0 ? duration(outside) : ""] as [string, string],
    floor(calls("Allocating and freeing", "allocate")),
    floor(calls("Calls that wait for the GPU", "wait")),
  ];
}

function Statistics({ trace, mark, show, of }: Props & { of: Totals }) {
  const nameOf = (id?: number) => (id === undefined ? undefined : trace.name(id));
  const rows = useMemo(
    () =>
      [...of.names]
        .sort((a, b) => b.total - a.total)
        .map((each) => ({
          name: trace.name(each.name),
          kind: trace.layout.lanes[each.lane]?.kind,
          total_ns: each.total,
          calls: each.count,
          mean_ns: each.total / each.count,
          min_ns: each.min,
          max_ns: each.max,
        })),
    [of],
  );
  const pager = useMemo(() => {
    const asked = { doc: trace.doc, ...mark };
    return of.rest.length > 0
      ? new Pager(of.name_count, trace.owner.source, "interval_rows", asked)
      : undefined;
  }, [of]);
  const stateOf = (each?: HostTime) => each && trace.layout.lanes[each.lane]?.kind;
  const host = [...of.host]
    .sort((a, b) => b.time - a.time)
    .map((each) => ({
      name: trace.name(each.name),
      rank: trace.layout.lanes[each.lane]?.rank,
      thread: trace.layout.lanes[each.lane]?.thread,
      state: stateOf(each),
      time_ns: each.time,
    }));
  const gaps = of.gaps.slice(0, GAPS_LISTED).map((gap, i) => ({
    gap_ns: gap.duration,
    start: gap.start,
    device: of.devices.length > 1 ? trace.device(gap.device) : undefined,
    ...of.causes[i],
    next: nameOf(gap.next),
  }));
  const start: Column = {
    key: "start",
    show: (row) => {
      const from = Number(row.start);
      return (
        <button class="link" onClick={() => show({ from, to: from + Number(row.gap_ns) })}>
          {instant(from, 1000)}
        </button>
      );
    },
  };
  return (
    <>
      <Figures of={figuresOf(trace, of, mark)} />
      {trace.idleUnknown && <p class="muted">Idle time is unknown: {trace.idleUnknown}.</p>}
      {!trace.idleUnknown && gaps.length > 0 && (
        <>
          <h3>
            Idle gaps{" "}
            <small>the longest of {counted(sumOf(of.devices.map((d) => d.gaps)), "gap")}</small>
          </h3>
          <Table
            rows={gaps}
            columns={[
              "gap_ns",
              start,
              "device",
              CAUSE,
              "call",
              named("range"),
              { ...named("line"), title: "Host mostly at" },
              "state",
              named("next"),
            ]}
          />
        </>
      )}
      {host.length > 0 && (
        <>
          <h3>
            What the host did <small>sampled</small>
          </h3>
          <Table
            rows={host}
            first={6}
            columns={["name=Line", "rank", "thread", "state", "time_ns"]}
          />
        </>
      )}
      <h3>What starts in it</h3>
      {rows.length > 0 ? <Table {...{ rows, pager }} /> : <p class="muted">Nothing.</p>}
    </>
  );
}

async function totalsIn(trace: Trace, mark: Span): Promise<Totals> {
  const statistics = await trace.events.interval(mark);
  return {
    ...statistics,
    causes: await trace.owner.causesOf(statistics.gaps.slice(0, GAPS_LISTED)),
  };
}

/** As the overview has it: by the work that it launched, which may run later. */
function IterationFacts({ trace, number }: { trace: Trace; number: number }) {
  const own = useAsync(() => trace.owner.listedIterations(), [trace]).value?.[number - 1];
  if (!own) return null;
  const [, , kernels, gpu, gap, cause] = own;
  return (
    <p>
      It launched {counted(kernels, "kernel")}, and its work takes {duration(gpu)}.
      {gap > 0 && ` Its longest gap is ${duration(gap)}. ${causeOf(cause)}.`}{" "}
      <span class="muted">The figures below are of what starts in its time.</span>
    </p>
  );
}

export function IntervalPanel(props: Props) {
  const { trace, mark, caption, show } = props;
  const latest = useMemo(() => ({ mark }), []);
  latest.mark = mark;
  const outcome = useAsync(async () => {
    await new Promise((resume) => setTimeout(resume, REST_MS));
    const isStale = latest.mark.from !== mark.from || latest.mark.to !== mark.to;
    return isStale ? undefined : totalsIn(trace, mark);
  }, [trace, mark.from, mark.to]);
  const iteration = trace.iterationAt(mark);
  return (
    <section class="panel" aria-label="Marked interval">
      <h2>
        {caption && `${caption}: `}
        {iteration ? trace.nameOf(iteration) : "Marked"}, {duration(lengthOf(mark))}{" "}
        <button class="link" onClick={() => show(mark)}>
          from {instant(mark.from, 1000)}
        </button>
      </h2>
      {iteration && <IterationFacts trace={trace} number={iteration.name} />}
      <When outcome={outcome} waiting="Adding up">
        {(statistics) => statistics && <Statistics {...props} of={statistics} />}
      </When>
    </section>
  );
}

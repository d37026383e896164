import { useMemo } from "preact/hooks";
import type { Trace } from "../data/doc";
import { hostInGap } from "../data/host_in_gap";
import { commonPart, timeIn } from "../data/items";
import { sumOf } from "../data/json";
import type { HostTime, IntervalStatistics, NameTotals, Span } from "../data/protocol";
import { counted, duration, instant, percent } from "../format";
import { useAsync, When } from "../ui/async";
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
  lines: (HostTime | undefined)[];
}

const GAPS_LISTED = 5;
// While the mark is dragged, only where it rests is worth adding up.
const REST_MS = 120;

function figuresOf(trace: Trace, { names, devices }: IntervalStatistics, mark: Span) {
  const recorded = commonPart(mark, trace.extent);
  const outside = lengthOf(mark) - Math.max(0, lengthOf(recorded));
  const paused = sumOf(trace.pauses.meeting(recorded).map((pause) => timeIn(recorded, pause)));
  const length = lengthOf(mark) - outside - paused;
  const kindOf = (each: NameTotals) => trace.layout.lanes[each.lane]?.kind ?? "";
  const total = (label: string, has: (each: NameTotals) => boolean): [string, string] => {
    const own = names.filter(has);
    const count = sumOf(own.map((each) => each.count));
    if (count === 0) return [label, "none recorded"];
    const time = duration(sumOf(own.map((each) => each.total)));
    return [`${label} (${count.toLocaleString("en")})`, time];
  };
  const calls = (category: string) => (each: NameTotals) =>
    kindOf(each) === "api" && trace.category(each.name) === category;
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
    total("Kernels", (each) => kindOf(each) === "kernel"),
    total("Copies", (each) => kindOf(each) === "copy"),
    ...idle,
    ["Paused", paused > 0 ? duration(paused) : ""] as [string, string],
    ["Outside the trace", outside > 0 ? duration(outside) : ""] as [string, string],
    floor(total("Allocating and freeing", calls("allocate"))),
    floor(total("Waiting", calls("wait"))),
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
  const stateOf = (each?: HostTime) => each && trace.layout.lanes[each.lane]?.kind;
  const host = [...of.host]
    .sort((a, b) => b.time - a.time)
    .map((each) => ({
      name: trace.name(each.name),
      thread: trace.layout.lanes[each.lane]?.thread,
      state: stateOf(each),
      time_ns: each.time,
    }));
  const gaps = of.gaps.slice(0, GAPS_LISTED).map((gap, i) => ({
    gap_ns: gap.duration,
    start: gap.start,
    device: of.devices.length > 1 ? trace.device(gap.device) : undefined,
    host_was_in: nameOf(gap.call) ?? (host.length > 0 ? undefined : "no single call"),
    host_mostly_at: nameOf(of.lines[i]?.name),
    state: stateOf(of.lines[i]),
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
              "host_was_in",
              named("host_mostly_at"),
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
          <Table rows={host} first={6} columns={["name=Line", "thread", "state", "time_ns"]} />
        </>
      )}
      <h3>What starts in it</h3>
      {rows.length > 0 ? <Table rows={rows} /> : <p class="muted">Nothing.</p>}
    </>
  );
}

async function totalsIn(trace: Trace, mark: Span): Promise<Totals> {
  const statistics = await trace.events.interval(mark);
  const lines = statistics.gaps.slice(0, GAPS_LISTED).map((gap) => hostInGap(trace, gap));
  return { ...statistics, lines: await Promise.all(lines) };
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
      <When outcome={outcome} waiting="Adding up">
        {(statistics) => statistics && <Statistics {...props} of={statistics} />}
      </When>
    </section>
  );
}

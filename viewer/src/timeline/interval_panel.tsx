import { useMemo } from "preact/hooks";
import type { Trace } from "../data/doc";
import { sumOf } from "../data/json";
import type { IntervalStatistics, NameTotals, Span } from "../data/protocol";
import { counted, duration, instant, percent } from "../format";
import { useAsync, When } from "../ui/async";
import { Figures, Name } from "../ui/parts";
import { type Column, Table } from "../ui/table";
import { lengthOf } from "./viewport";

interface Props {
  trace: Trace;
  mark: Span;
  caption?: string;
  show: (span: Span) => void;
}

// While the mark is dragged, only where it rests is worth adding up.
const REST_MS = 120;

function figuresOf(trace: Trace, { names, devices }: IntervalStatistics, length: number) {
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
  const idle = (trace.idleUnknown ? [] : devices).map((each): [string, string] => [
    devices.length > 1 ? `Idle, device ${each.device}` : "Idle",
    `${bound}${duration(each.idle)} (${percent((100 * each.idle) / length)})`,
  ]);
  return [
    total("Kernels", (each) => kindOf(each) === "kernel"),
    total("Copies", (each) => kindOf(each) === "copy"),
    ...idle,
    floor(total("Allocating and freeing", calls("allocate"))),
    floor(total("Waiting", calls("wait"))),
  ];
}

function Statistics({ trace, mark, show, of }: Props & { of: IntervalStatistics }) {
  const named = (id?: number) => (id === undefined ? undefined : trace.name(id));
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
  const gaps = of.gaps.map((gap) => ({
    gap_ns: gap.duration,
    start: gap.start,
    device: of.devices.length > 1 ? gap.device : undefined,
    host_was_in: named(gap.call) ?? "no single call",
    next: named(gap.next),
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
  const next: Column = { key: "next", show: (row) => <Name text={String(row.next)} /> };
  return (
    <>
      <Figures of={figuresOf(trace, of, lengthOf(mark))} />
      {trace.idleUnknown && <p class="muted">Idle time is unknown: {trace.idleUnknown}.</p>}
      {!trace.idleUnknown && gaps.length > 0 && (
        <>
          <h3>
            Idle gaps{" "}
            <small>the longest of {counted(sumOf(of.devices.map((d) => d.gaps)), "gap")}</small>
          </h3>
          <Table
            rows={gaps.slice(0, 5)}
            columns={["gap_ns", start, "device", "host_was_in", next]}
          />
        </>
      )}
      <h3>What starts in it</h3>
      {rows.length > 0 ? <Table rows={rows} /> : <p class="muted">Nothing.</p>}
    </>
  );
}

export function IntervalPanel(props: Props) {
  const { trace, mark, caption, show } = props;
  const latest = useMemo(() => ({ mark }), []);
  latest.mark = mark;
  const outcome = useAsync(async () => {
    await new Promise((resume) => setTimeout(resume, REST_MS));
    const isStale = latest.mark.from !== mark.from || latest.mark.to !== mark.to;
    return isStale ? undefined : trace.events.interval(mark);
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

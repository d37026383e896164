import { useMemo } from "preact/hooks";
import { type Row, rowsOf, textOf } from "../data/json";
import { counted, duration, percent, plain } from "../format";
import { Flame } from "../stacks/flame";
import { KINDS } from "../stacks/frames";
import { flameTree, kindOf, matchesIn, timeOf, type Weight } from "../stacks/tree";
import { Card, Name, Notices, omissionsOf, Switch } from "../ui/parts";
import { type Column, named, share, TableCard } from "../ui/table";
import type { PageProps } from "./page";

const MOST_NODES = 5000;
const WEIGHTS: [Weight, label: string, note: string][] = [
  ["gpu", "GPU time", "GPU time, by the stack that launched it"],
  ["cpu", "CPU time", "sampled time in which threads ran, over all threads"],
  ["wall", "Wall time", "sampled time in which threads ran or waited, over all threads"],
];

function FlameCard({ doc, state, update }: PageProps) {
  const rows = useMemo(() => rowsOf(doc.report.stacks), [doc]);
  const weights = WEIGHTS.filter(([each]) => rows.some((row) => timeOf(row, each) > 0));
  const [weight = "gpu", , note] =
    weights.find(([each]) => each === state.weight) ?? weights[0] ?? [];
  const canFold = rows.some((row) => kindOf(row) === "own" || kindOf(row) === "operator");
  const isFolded = canFold && state.frames !== "all";
  const { root, byRow } = useMemo(
    () => flameTree(rows, weight, isFolded),
    [rows, weight, isFolded],
  );
  const search = state.search ?? "";
  const found = useMemo(() => matchesIn(root, search), [root, search]);
  const focus = byRow.get(state.zoom ?? 0) ?? root;
  if (root.time === 0) return null;
  const kinds = new Set<string>(
    [...byRow.values()].flatMap((n) => (n.parent ? kindOf(n.row) : [])),
  );
  const amount = `: ${duration(found.time)}, ${percent((100 * found.time) / root.time)}`;
  return (
    <Card title="Flame graph" note={note}>
      <div class="actions">
        <Switch
          label="Time"
          choices={weights}
          chosen={weight}
          choose={(each) => update({ weight: each })}
        />
        {canFold && (
          <Switch
            label="Frames shown"
            choices={[
              [true, "Own lines"],
              [false, "All frames"],
            ]}
            chosen={isFolded}
            choose={(folds) => update({ frames: folds ? undefined : "all" })}
          />
        )}
        <button disabled={focus === root} onClick={() => update({ zoom: undefined })}>
          Everything
        </button>
        <div class="search" role="search">
          <span class="muted" role="status">
            {search && counted(found.nodes.size, "match", "matches")}
            {found.time > 0 && amount}
          </span>
          <input
            type="search"
            placeholder="Search frames and files"
            aria-label="Search"
            value={search}
            onInput={(event) => update({ search: event.currentTarget.value })}
          />
        </div>
      </div>
      <Flame
        {...{ root, focus }}
        matches={found.nodes}
        zoom={({ id }) => update({ zoom: id || undefined })}
      />
      <ul class="legend">
        {Object.entries(KINDS).map(
          ([kind, { fill, label }]) =>
            kinds.has(kind) && (
              <li>
                <i style={{ background: fill }} />
                {label}
              </li>
            ),
        )}
      </ul>
      <p class="muted">
        Click a frame to zoom, or use the arrow keys, Enter and Esc.
        {rows.length >= MOST_NODES &&
          ` The report keeps the largest ${plain(MOST_NODES)} frames; the tables count them all.`}
        {!weights.some(([each]) => each === "wall") && " igt prof --cpu adds the host's own time."}
      </p>
    </Card>
  );
}

/** Where on the host the GPU's time was launched, and where the host's own time went. */
export function StacksPage(props: PageProps) {
  const { doc, update } = props;
  const { report } = doc;
  const find = (weight: Weight) => (row: Row) => {
    const isShown = (each: Row) => each.name === row.name && kindOf(each) !== "library";
    const frames = rowsOf(report.stacks).some(isShown) ? {} : { frames: "all" };
    update({ weight, search: textOf(row.name), zoom: undefined, ...frames });
    document.querySelector("main")?.scrollTo(0, 0);
  };
  const work: Column = {
    key: "main_work",
    title: "Mostly",
    show(row) {
      const kernel = textOf(row.main_work);
      const hasPage = rowsOf(report.kernels).some((each) => each.name === kernel);
      const go = hasPage ? () => update({ page: "kernel", kernel }) : undefined;
      return <Name text={kernel} onClick={go} />;
    },
  };
  const launched = [share("time_pct"), "gpu_ns=GPU time", "launches", work];
  return (
    <div class="page">
      <Notices lines={omissionsOf(report)} />
      <FlameCard {...props} />
      <TableCard
        title="GPU time by launching line"
        rows={rowsOf(report.launch_sites)}
        columns={["name=Line", ...launched]}
        onName={find("gpu")}
      />
      <TableCard
        title="Host time by line"
        note="sampled, over all threads"
        rows={rowsOf(report.host_time)}
        columns={["name=Line", "wall_ns=Time", "running_ns", "waiting_ns", named("mostly_in")]}
        onName={find("wall")}
      />
    </div>
  );
}

import { useMemo } from "preact/hooks";
import { type Row, rowOf, rowsOf, textOf } from "../data/json";
import { field } from "../format";
import { Flame } from "../stacks/flame";
import { moduleTree, operatorTree } from "../stacks/model_tree";
import type { FlameNode } from "../stacks/tree";
import { Card, Notices, omissionsOf, Switch } from "../ui/parts";
import { share, Table, TableCard } from "../ui/table";
import type { PageProps } from "./page";

const NO_MATCHES = new Set<FlameNode>();
const TIME = [share("time_pct"), "gpu_ns=GPU time"];
const RATES = [
  "flops_per_second=FLOP/s",
  "peak_flops_pct=Of its peak",
  "bytes_per_second=Bandwidth",
  "peak_bandwidth_pct=Of its peak",
];

/** GPU time by module, or by operator and shape. The table lists what lies in the graph's focus. */
export function ModelPage({ doc, state, update }: PageProps) {
  const { report } = doc;
  const hasModules = rowsOf(report.modules).length > 0;
  const isByModule = hasModules && state.weight !== "operators";
  const nodes = useMemo(
    () =>
      isByModule ? moduleTree(rowsOf(report.modules)) : operatorTree(rowsOf(report.operators)),
    [doc, isByModule],
  );
  const [root] = nodes;
  const focus = nodes[state.zoom ?? 0] ?? root;
  const zoom = (id: number) => update({ zoom: id || undefined }, true);
  const rowFor = (node: FlameNode): Row => ({ ...node.row, id: node.id, label: node.row.name });
  const listed =
    focus === root ? (isByModule ? nodes.slice(1) : root.children) : [focus, ...focus.children];
  const uncounted = field("_pct", rowOf(report.counted).uncounted_time_pct);
  return (
    <div class="page">
      <Notices lines={omissionsOf(report)} />
      <Card title="Flame graph" note="GPU time of the whole run">
        <div class="actions">
          {hasModules && (
            <Switch
              label="Tree"
              choices={[
                [true, "Modules"],
                [false, "Operators"],
              ]}
              chosen={isByModule}
              choose={(is) => update({ weight: is ? undefined : "operators", zoom: undefined })}
            />
          )}
          <button disabled={focus === root} onClick={() => zoom(0)}>
            Everything
          </button>
        </div>
        <Flame {...{ root, focus }} matches={NO_MATCHES} zoom={({ id }) => zoom(id)} />
      </Card>
      <Card
        title={isByModule ? "Modules" : "Operators"}
        note={focus !== root && `${textOf(focus.row.name)}, and what is in it`}
      >
        <Table
          rows={listed.map(rowFor).sort((a, b) => Number(b.gpu_ns) - Number(a.gpu_ns))}
          onName={(row) => zoom(Number(row.id))}
          columns={["name", ...TIME, "self_ns", "forward_ns", "backward_ns", "calls", ...RATES]}
        />
        {uncounted && (
          <p class="muted">Neither FLOPs nor bytes are counted for {uncounted} of the GPU time.</p>
        )}
      </Card>
      <TableCard
        title="Its kernels"
        rows={rowsOf(focus.row.work)}
        columns={["name", "gpu_ns=GPU time", "launches"]}
        onName={(row) => update({ page: "kernel", kernel: textOf(row.name) })}
      />
      <TableCard
        title="Phases"
        rows={rowsOf(report.phases)}
        columns={["name", ...TIME, ...RATES]}
      />
      <TableCard
        title="Collectives"
        rows={rowsOf(report.collectives)}
        columns={[
          "name",
          "gpu_ns=GPU time",
          "calls",
          "ranks",
          "bytes_per_call=Bytes",
          "bus_bytes_per_second=Bus bandwidth",
        ]}
      />
    </div>
  );
}

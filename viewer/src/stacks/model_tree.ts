// The report's `modules` and `operators` as the trees that a flame graph draws.
import { type Row, rowsOf, textOf } from "../data/json";
import type { FlameNode } from "./tree";

/** The nodes by their ids, the root first. */
class Nodes {
  readonly root: FlameNode = { id: 0, row: {}, name: "All", children: [], time: 0, launches: 0 };
  private readonly all = [this.root];

  add(parent: FlameNode, name: string, row: Row): FlameNode {
    const [time, launches] = [Number(row.gpu_ns), Number(row.launches)];
    const node = { id: this.all.length, row, name, parent, children: [], time, launches };
    parent.children.push(node);
    this.all.push(node);
    if (parent !== this.root) return node;
    parent.time += time;
    parent.launches += launches;
    return node;
  }

  finished(): [FlameNode, ...FlameNode[]] {
    for (const node of this.all) node.children.sort((a, b) => b.time - a.time);
    return [this.root, ...this.all.slice(1)];
  }
}

/** A module whose parent a report lacks lies under the nearest that it has. */
export function moduleTree(modules: Row[]) {
  const nodes = new Nodes();
  const pathOf = ({ model, name }: Row) => [
    textOf(model),
    ...(name === model ? [] : textOf(name).split(".")),
  ];
  const known = new Map<string, FlameNode>();
  for (const row of [...modules].sort((a, b) => pathOf(a).length - pathOf(b).length)) {
    const path = pathOf(row);
    let above = path.length - 1;
    while (above > 0 && !known.has(path.slice(0, above).join())) above--;
    const parent = known.get(path.slice(0, above).join()) ?? nodes.root;
    known.set(
      path.join(),
      nodes.add(parent, path.slice(above).join("."), { ...row, is_own: true }),
    );
  }
  return nodes.finished();
}

/** Under each operator lie its shapes. */
export function operatorTree(operators: Row[]) {
  const nodes = new Nodes();
  for (const row of operators) {
    const own = nodes.add(nodes.root, textOf(row.name), { ...row, kind: "operator" });
    for (const shape of rowsOf(row.shapes))
      nodes.add(own, textOf(shape.inputs), { ...shape, name: shape.inputs, kind: "library" });
  }
  return nodes.finished();
}

// The report's `stacks` as the tree that a flame graph draws.
import { numberOf, type Row, textOf } from "../data/json";

export type Weight = "gpu" | "cpu" | "wall";
export type FrameKind = "own" | "library" | "operator" | "work";

export interface FlameNode {
  /** That of the first row that it stands for. The root's is 0. */
  id: number;
  row: Row;
  name: string;
  parent?: FlameNode;
  /** Largest first. */
  children: FlameNode[];
  /** With the nodes inside it. */
  time: number;
  launches: number;
}

export interface FlameTree {
  root: FlameNode;
  /** For each row, the node that holds its time. */
  byRow: Map<number, FlameNode>;
}

const KEYS = { gpu: ["gpu_ns"], cpu: ["running_ns"], wall: ["running_ns", "waiting_ns"] };
const LIBRARIES = { name: "(libraries only)" };

export const timeOf = (row: Row, weight: Weight) =>
  KEYS[weight].reduce((sum, key) => sum + Math.max(0, numberOf(row[key]) ?? 0), 0);

export function kindOf({ kind, is_own }: { kind?: unknown; is_own?: unknown }): FrameKind {
  return kind === "work" || kind === "operator" ? kind : is_own === true ? "own" : "library";
}

/** Where it is `folded`, the frames of libraries give their time and children to their callers. */
export function flameTree(rows: Row[], weight: Weight, folded: boolean): FlameTree {
  const root: FlameNode = { id: 0, row: {}, name: "All", children: [], time: 0, launches: 0 };
  const byRow = new Map([[0, root]]);
  const known = new Map<string, FlameNode>();
  const childOf = (parent: FlameNode, row: Row, id: number) => {
    const key = JSON.stringify([parent.id, row.name, row.file, row.library, row.kind]);
    let node = known.get(key);
    if (!node) {
      node = { id, row, name: textOf(row.name), parent, children: [], time: 0, launches: 0 };
      known.set(key, node);
      parent.children.push(node);
    }
    return node;
  };
  for (const row of rows) {
    const [id, time] = [numberOf(row.id) ?? 0, timeOf(row, weight)];
    const parent = byRow.get(numberOf(row.parent) ?? 0);
    if (!parent || time === 0 || id < 1 || byRow.has(id)) continue;
    const node = folded && kindOf(row) === "library" ? parent : childOf(parent, row, id);
    byRow.set(id, node);
    for (const each of [node !== parent && node, !row.parent && root]) {
      if (!each) continue;
      each.time += time;
      each.launches += weight === "gpu" ? (numberOf(row.launches) ?? 0) : 0;
    }
  }
  const rest = root.children.reduce((time, child) => time - child.time, root.time);
  if (weight !== "gpu" && rest > 0) childOf(root, LIBRARIES, -1).time = rest;
  for (const node of [root, ...known.values()]) node.children.sort((a, b) => b.time - a.time);
  return { root, byRow: byRow.set(-1, root.children.find((each) => each.id === -1) ?? root) };
}

/** The program's own lines that launched a kernel, with its time at each. */
export function launchersOf(rows: Row[], kernel: string): Row[] {
  const lines = new Map<string, Row & { gpu_ns: number; launches: number }>();
  for (const node of new Set(flameTree(rows, "gpu", true).byRow.values())) {
    if (kindOf(node.row) !== "work" || node.name !== kernel) continue;
    let own = node.parent;
    while (own && kindOf(own.row) !== "own") own = own.parent;
    if (!own) continue;
    const {
      name,
      row: { file },
    } = own;
    const line = lines.get(name + textOf(file)) ?? { name, file, gpu_ns: 0, launches: 0 };
    line.gpu_ns += node.time;
    line.launches += node.launches;
    lines.set(name + textOf(file), line);
  }
  return [...lines.values()].sort((a, b) => b.gpu_ns - a.gpu_ns);
}

export interface Box {
  node: FlameNode;
  depth: number;
  /** As shares of the graph's width. */
  left: number;
  width: number;
}

/** The focus and its callers at full width, then what is inside it and no narrower than `least`. */
export function boxesOf(focus: FlameNode, least: number): Box[] {
  const path: FlameNode[] = [];
  for (let node: FlameNode | undefined = focus; node; node = node.parent) path.push(node);
  const boxes = path.reverse().map((node, depth) => ({ node, depth, left: 0, width: 1 }));
  for (let i = boxes.length - 1, box; (box = boxes[i]); i++) {
    let { left } = box;
    for (const node of box.node.children) {
      const width = node.time / focus.time;
      if (width < least) break;
      boxes.push({ node, depth: box.depth + 1, left, width });
      left += width;
    }
  }
  return boxes;
}

/** The nodes with that text in their name or file, and their time, in which none counts twice. */
export function matchesIn(root: FlameNode, text: string) {
  const part = text.toLowerCase();
  const nodes = new Set<FlameNode>();
  let time = 0;
  const waiting = root.children.map((node) => ({ node, isCounted: false }));
  for (let next; part !== "" && (next = waiting.pop());) {
    const { node, isCounted } = next;
    const matches = [node.name, textOf(node.row.file)].some((s) => s.toLowerCase().includes(part));
    if (matches) nodes.add(node);
    if (matches && !isCounted) time += node.time;
    for (const child of node.children)
      waiting.push({ node: child, isCounted: isCounted || matches });
  }
  return { nodes, time };
}

import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { highestOf } from "../data/json";
import { counted, duration, percent, shortName } from "../format";
import { useSize } from "../ui/plot";
import { Tip } from "../ui/tip";
import { KINDS, whereIs } from "./frames";
import { type Box, boxesOf, type FlameNode, kindOf } from "./tree";

const LEVEL_HEIGHT = 22;
const THINNEST = 2;
const LABELLED = 24;

interface Props {
  root: FlameNode;
  focus: FlameNode;
  /** If there are any, the others are dimmed. */
  matches: Set<FlameNode>;
  zoom: (node: FlameNode) => void;
}

interface Hover {
  node: FlameNode;
  x: number;
  y: number;
}

function amountOf(node: FlameNode, root: FlameNode): string {
  const launches = node.launches > 0 ? `, ${counted(node.launches, "launch", "launches")}` : "";
  return `${duration(node.time)}, ${percent((100 * node.time) / root.time)} of all${launches}`;
}

/** The boxes come by depth, and then from the left. */
function neighbour(boxes: Box[], own: Box, key: string): Box | undefined {
  if (key === "ArrowUp") return boxes.find((box) => box.node === own.node.parent);
  if (key === "ArrowDown") return boxes.find((box) => box.node.parent === own.node);
  const next = boxes[boxes.indexOf(own) + (key === "ArrowLeft" ? -1 : 1)];
  return next?.depth === own.depth ? next : undefined;
}

/** Callers lie above what they call. It is one stop for Tab, and the arrows move within it. */
export function Flame({ root, focus, matches, zoom }: Props) {
  const { ref, width } = useSize<HTMLDivElement>();
  const [hover, setHover] = useState<Hover>();
  const boxes = useMemo(() => boxesOf(focus, THINNEST / Math.max(1, width)), [focus, width]);
  const buttonOf = (node: FlameNode) =>
    ref.current?.querySelector<HTMLElement>(`[data-id="${node.id}"]`);
  useLayoutEffect(() => setHover(undefined), [boxes]);

  const press = (event: KeyboardEvent, box: Box) => {
    if (event.key === "Escape") {
      buttonOf(root)?.focus();
      zoom(root);
    } else if (event.key.startsWith("Arrow") && !event.altKey) {
      event.preventDefault();
      buttonOf((neighbour(boxes, box, event.key) ?? box).node)?.focus();
    }
  };
  const button = (box: Box) => {
    const { node } = box;
    const { fill, ink } = KINDS[kindOf(node.row)];
    const isDimmed = matches.size > 0 && !matches.has(node);
    return (
      <button
        key={node.id}
        data-id={node.id}
        class={isDimmed ? "dimmed" : undefined}
        tabIndex={node === focus ? 0 : -1}
        aria-label={`${node.name}: ${amountOf(node, root)}`}
        aria-current={node === focus && node !== root}
        style={{
          top: box.depth * LEVEL_HEIGHT,
          left: `${100 * box.left}%`,
          width: `${100 * box.width}%`,
          ...(node !== root && { background: isDimmed ? `${fill}38` : fill }),
          ...(node !== root && !isDimmed && { color: ink }),
        }}
        onClick={() => zoom(node)}
        onKeyDown={(event) => press(event, box)}
        onPointerMove={(event) => setHover({ node, x: event.clientX, y: event.clientY })}
        onFocus={({ currentTarget }) => {
          const { left, top } = currentTarget.getBoundingClientRect();
          if (currentTarget.matches(":focus-visible")) setHover({ node, x: left, y: top + 8 });
        }}
        onBlur={() => setHover(undefined)}
      >
        {box.width * width >= LABELLED && shortName(node.name)}
      </button>
    );
  };
  const buttons = useMemo(() => boxes.map(button), [boxes, matches]);
  const height = (1 + highestOf(boxes.map((box) => box.depth))) * LEVEL_HEIGHT;
  return (
    <div
      class="flame"
      role="group"
      aria-label="Frames"
      ref={ref}
      style={{ height }}
      onPointerLeave={() => setHover(undefined)}
    >
      {buttons}
      {hover && (
        <Tip title={hover.node.name} x={hover.x} y={hover.y}>
          <p class="muted">{whereIs(hover.node.row)}</p>
          <p>{amountOf(hover.node, root)}</p>
        </Tip>
      )}
    </div>
  );
}

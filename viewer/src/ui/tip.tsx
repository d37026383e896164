import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  x: number;
  y: number;
  children: ComponentChildren;
}

/** Beside a point of the window, on the side that has more room. */
export function Tip({ title, x, y, children }: Props) {
  const style = {
    ...(x < innerWidth / 2 ? { left: x + 14 } : { right: innerWidth - x + 14 }),
    ...(y < innerHeight / 2 ? { top: y + 16 } : { bottom: innerHeight - y + 10 }),
  };
  return (
    <div class="tooltip" role="tooltip" style={style}>
      <b>{title}</b>
      {children}
    </div>
  );
}

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { roundStep, ticksBetween } from "./ticks";

export interface Axis {
  low: number;
  high: number;
  text: (value: number) => string;
  log?: boolean;
  whole?: boolean;
  /** Ticks are this far apart, where powers of ten would not read well. */
  step?: number;
}

export type Scale = (value: number) => number;

const MARGIN = { left: 76, right: 28, top: 10, bottom: 24 };

function scaleOf({ low, high, log }: Axis, start: number, end: number): Scale {
  const bend = (value: number) => (log ? Math.log(Math.max(value, 1e-12)) : value);
  const length = bend(high) - bend(low);
  return (value) => start + (end - start) * (length > 0 ? (bend(value) - bend(low)) / length : 0.5);
}

function ticksOf({ low, high, log, whole, step }: Axis, most: number): number[] {
  if (step) return ticksBetween(low, high, step);
  if (!(high > low)) return [low];
  if (log && high / low > 30) {
    const [first, last] = [Math.log10(low), Math.log10(high)];
    return ticksBetween(first, last, Math.ceil((last - first) / most)).map((power) => 10 ** power);
  }
  if (log && high / low > 4) {
    const powers = ticksBetween(Math.log10(low) - 1, Math.log10(high), 1);
    const ticks = powers.flatMap((power) => [1, 2, 5].map((factor) => factor * 10 ** power));
    return ticks.filter((tick) => tick >= low && tick <= high);
  }
  return ticksBetween(low, high, Math.max(whole ? 1 : 0, roundStep((high - low) / most)));
}

/** The size of an element, as it changes. */
export function useSize<Element extends HTMLElement>() {
  const ref = useRef<Element>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}

interface PlotProps {
  label: string;
  x: Axis;
  y: Axis;
  height?: number;
  children: (x: Scale, y: Scale) => ComponentChildren;
}

export function Plot({ label, x, y, height = 190, children }: PlotProps) {
  const { ref, width } = useSize<HTMLDivElement>();
  const across = scaleOf(x, MARGIN.left, width - MARGIN.right);
  const up = scaleOf(y, height - MARGIN.bottom, MARGIN.top);
  return (
    <div class="plot" ref={ref} style={{ height }}>
      {width > 0 && (
        <svg width={width} height={height} role="img" aria-label={label}>
          {ticksOf(y, 4).map((value) => (
            <>
              <line
                class="grid"
                x1={MARGIN.left}
                x2={width - MARGIN.right}
                y1={up(value)}
                y2={up(value)}
              />
              <text x={MARGIN.left - 8} y={up(value) + 4} text-anchor="end">
                {y.text(value)}
              </text>
            </>
          ))}
          {ticksOf(x, width / 110).map((value) => (
            <text x={across(value)} y={height - 6} text-anchor="middle">
              {x.text(value)}
            </text>
          ))}
          {children(across, up)}
        </svg>
      )}
    </div>
  );
}

export const pathOf = (points: [number, number][]) =>
  points.map(([x, y], i) => `${i === 0 ? "M" : "L"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");

/** At most that many runs of neighbours, of equal length. */
export function inRuns<T>(items: T[], most: number): T[][] {
  const length = Math.ceil(items.length / most);
  const count = items.length === 0 ? 0 : Math.ceil(items.length / length);
  return Array.from({ length: count }, (_, i) => items.slice(i * length, (i + 1) * length));
}

export interface Part {
  label: string;
  value: number;
  text: string;
  color?: string;
}

/** One bar, split into its parts, over their legend. */
export function Split({ parts }: { parts: Part[] }) {
  const shown = parts.filter((part) => part.value > 0);
  return (
    <>
      <div class="split">
        {shown.map(({ label, value, text, color }) => (
          <span style={{ flexGrow: value, background: color }} title={`${label}: ${text}`} />
        ))}
      </div>
      <ul class="legend">
        {shown.map(({ label, text, color }) => (
          <li>
            <i style={{ background: color }} /> {label} <b>{text}</b>
          </li>
        ))}
      </ul>
    </>
  );
}

export function Meter({ percent }: { percent: number }) {
  return (
    <span class="meter">
      <span style={{ width: `${Math.max(0, Math.min(100, percent))}%` }} />
    </span>
  );
}

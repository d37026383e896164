import { itemsIn } from "../data/items";
import { highestOf, lowestOf, numberOf, type Row, rowOf, textOf } from "../data/json";
import type { Item, Launches } from "../data/protocol";
import { counted, duration, percent, plain, withUnit } from "../format";
import { Meter, pathOf, Plot } from "../ui/plot";

function binsOf({ histogram, shortest, longest }: Launches) {
  const [low, high] = [Math.log1p(shortest), Math.log1p(longest)];
  const edge = (i: number) => Math.expm1(low + ((high - low) * i) / histogram.length);
  return histogram.map((count, i) => ({ count, from: edge(i), to: edge(i + 1) }));
}

/** The baseline's is an outline. */
export function Histogram({ own, base }: { own: Launches; base?: Launches }) {
  const both = base ? [own, base] : [own];
  const least = Math.max(1, lowestOf(both.map((each) => each.shortest)));
  const greatest = Math.max(1, highestOf(both.map((each) => each.longest)));
  const margin = Math.max(1.002, (greatest / least) ** 0.03);
  const most = highestOf(both.flatMap((each) => each.histogram));
  return (
    <Plot
      label="Histogram of durations"
      x={{ low: least / margin, high: greatest * margin, log: true, text: duration }}
      y={{ low: 0, high: most, text: plain, whole: true }}
    >
      {(scale, y) => {
        const x = (ns: number) => scale(Math.max(least, ns));
        const outline = (base ? binsOf(base) : []).flatMap(
          ({ count, from, to }): [number, number][] => [
            [x(from), y(count)],
            [x(to), y(count)],
          ],
        );
        return (
          <>
            {binsOf(own).map(
              ({ count, from, to }) =>
                count > 0 && (
                  <rect
                    class="bar"
                    x={x(from)}
                    width={Math.max(2, x(to) - x(from) - 1)}
                    y={y(count) - 1}
                    height={y(0) - y(count) + 1}
                  >
                    <title>{`${counted(count, "launch", "launches")} of ${duration(from)} to ${duration(to)}`}</title>
                  </rect>
                ),
            )}
            {base && (
              <path
                class="outline"
                d={`${pathOf([[x(base.shortest), y(0)], ...outline])}V${y(0)}`}
              />
            )}
          </>
        );
      }}
    </Plot>
  );
}

interface TrendProps {
  own: Launches;
  baseNs?: number;
  onPick: (item: Item) => void;
}

export function Trend({ own, baseNs, onPick }: TrendProps) {
  const items = itemsIn(own.trend);
  const [low, high] = [items[0]?.start ?? 0, items.at(-1)?.start ?? 0];
  return (
    <Plot
      label="Duration of the launches over time"
      x={{ low, high, text: duration }}
      y={{ low: 0, high: 1.05 * Math.max(own.longest, baseNs ?? 0), text: duration }}
    >
      {(x, y) => (
        <>
          {baseNs !== undefined && (
            <line class="outline" x1={x(low)} x2={x(high)} y1={y(baseNs)} y2={y(baseNs)} />
          )}
          {items.map((item) => (
            <g class="picks" onClick={() => onPick(item)}>
              <title>
                {item.count === 1
                  ? duration(item.high)
                  : `${plain(item.count)} launches, ${duration(item.low)} to ${duration(item.high)}`}
              </title>
              <line
                class="range"
                x1={x(item.start)}
                x2={x(item.start)}
                y1={y(item.low)}
                y2={y(item.high)}
              />
              <circle
                class="bar"
                cx={x(item.start)}
                cy={y(item.sum / item.count)}
                r={items.length > 100 ? 2 : 3.5}
              />
            </g>
          ))}
        </>
      )}
    </Plot>
  );
}

export function OccupancyCurve({ of }: { of: NonNullable<Launches["occupancy"]> }) {
  return (
    <Plot
      label="Occupancy by size of block"
      x={{ low: 0, high: 1024, text: plain }}
      y={{ low: 0, high: 100, text: (value) => `${value}%` }}
    >
      {(x, y) => (
        <>
          <path
            class="curve"
            d={pathOf(of.points.map(([threads, value]) => [x(threads), y(value)]))}
          />
          <circle class="bar slow" cx={x(of.threads)} cy={y(of.percent)} r={5}>
            <title>{`${of.threads} threads: ${percent(of.percent)}`}</title>
          </circle>
        </>
      )}
    </Plot>
  );
}

function pointOf(analysis: Row) {
  const roofline = rowOf(analysis.roofline);
  const keys = ["flop_per_byte", "flop_per_second", "ridge_flop_per_byte", "peak_flop_per_second"];
  const [intensity, rate, ridge, peak] = keys.map((key) => numberOf(roofline[key]));
  return intensity && rate && ridge && peak ? { intensity, rate, ridge, peak } : undefined;
}

/** Without counts of operations there is no point to draw, only how near each roof is. */
export function Roofline({ analysis, base }: { analysis: Row; base: Row }) {
  const [own, other] = [pointOf(analysis), pointOf(base)];
  const bars = ["compute", "memory"].map((side) => (
    <p>
      <Meter percent={Number(analysis[`${side}_pct`])} /> {percent(Number(analysis[`${side}_pct`]))}{" "}
      of the peak of its busiest {side} unit ({textOf(analysis[`${side}_unit`])})
    </p>
  ));
  if (!own) {
    return (
      <>
        {bars}
        <p class="muted">
          The plot takes counts of operations. Record with igt prof --mode inject.
        </p>
      </>
    );
  }
  const points = other ? [own, other] : [own];
  const low = lowestOf([own.ridge, ...points.map((each) => each.intensity)]) / 10;
  const high = highestOf([own.ridge, ...points.map((each) => each.intensity)]) * 10;
  const roof = (intensity: number) => own.peak * Math.min(1, intensity / own.ridge);
  const floor = lowestOf([roof(low), ...points.map((each) => each.rate / 2)]);
  const rate = (value: number) => withUnit(value, "FLOP/s");
  return (
    <>
      <Plot
        label="Roofline"
        x={{ low, high, log: true, text: (value) => `${plain(value)} FLOP/B` }}
        y={{ low: floor, high: 1.5 * own.peak, log: true, text: rate }}
      >
        {(x, y) => (
          <>
            <path
              class="curve"
              d={pathOf([low, own.ridge, high].map((at) => [x(at), y(roof(at))]))}
            />
            <text x={x(high)} y={y(own.peak) + 14} text-anchor="end">
              Compute roof, {rate(own.peak)}
            </text>
            <text x={x(low) + 12} y={y(roof(low)) + (y(roof(low)) > y(floor) - 14 ? 0 : 12)}>
              DRAM roof, {withUnit(own.peak / own.ridge, "B/s")}
            </text>
            <text class="named" x={x(own.intensity) + 9} y={y(own.rate) + 12}>
              This kernel, {rate(own.rate)}
            </text>
            {points.map((point) => (
              <circle
                class={point === own ? "bar slow" : "outline"}
                cx={x(point.intensity)}
                cy={y(point.rate)}
                r={5}
              >
                <title>{`${rate(point.rate)} at ${plain(point.intensity)} FLOP a byte`}</title>
              </circle>
            ))}
          </>
        )}
      </Plot>
      {bars}
    </>
  );
}

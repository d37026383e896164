import { useState } from "preact/hooks";
import { GREY, SERIES } from "../colors";
import { listOf, type Row, rowsOf, textOf } from "../data/json";
import { bytes, instant } from "../format";
import { Switch } from "../ui/parts";
import { pathOf, Plot } from "../ui/plot";
import { roundStep } from "../ui/ticks";

interface Props {
  /** A row of the report's tensor_history. */
  history: Row;
  byModule: boolean;
  onGrouping: (byModule: boolean) => void;
  onMoment?: (ns: number) => void;
}

const numbersOf = (value: unknown) => listOf(value).map(Number);

/** From the bottom up, each with the bytes under its upper edge. */
function layersOf(holders: Row[], totals: number[]) {
  let tops = totals.map(() => 0);
  const layer = (name: string, color: string, held: number[]) => {
    const bottoms = tops;
    tops = tops.map((top, i) => top + (held[i] ?? 0));
    return { name, color, held, bottoms, tops };
  };
  const named = holders.map((each, i) =>
    layer(textOf(each.name), (SERIES[i] ?? GREY).fill, numbersOf(each.bytes)),
  );
  const others = totals.map((total, i) => total - (tops[i] ?? 0));
  return others.some((each) => each > 0)
    ? [...named, layer("All others", GREY.fill, others)]
    : named;
}

/** Tensors by who holds them. Moments lie evenly, so a long start-up does not squeeze the steps. */
export function MemoryChart({ history, byModule, onGrouping, onMoment }: Props) {
  const [times, totals] = [numbersOf(history.start_ns), numbersOf(history.bytes)];
  const highest = Math.max(...totals);
  const peak = totals.indexOf(highest);
  const [moment = peak, setMoment] = useState<number>();
  const layers = layersOf(rowsOf(byModule ? history.modules : history.lines), totals);
  const last = times.length - 1;
  const within = (place: number) => Math.max(0, Math.min(last, Math.round(place)));
  const timeAt = (place: number) => instant(times[within(place)] ?? 0, 1e6);
  const step = 2 ** Math.ceil(Math.log2(Math.max(1, highest / 4)));
  return (
    <>
      <div class="actions">
        <Switch
          label="Holders"
          choices={[
            [false, "Lines"],
            [true, "Modules"],
          ]}
          chosen={byModule}
          choose={onGrouping}
        />
        <input
          type="range"
          aria-label="Moment"
          max={last}
          value={moment}
          onInput={(event) => setMoment(Number(event.currentTarget.value))}
        />
        <span>
          <b>{bytes(totals[moment] ?? 0)}</b> at {timeAt(moment)}
          {moment === peak && ", the peak"}
        </span>
        {onMoment && (
          <button class="link" onClick={() => onMoment(times[moment] ?? 0)}>
            Show it in the timeline
          </button>
        )}
      </div>
      <Plot
        label="Tensors over time"
        height={260}
        x={{ low: 0, high: last, text: timeAt, step: Math.max(1, roundStep(last / 6)) }}
        y={{ low: 0, high: highest * 1.08, text: bytes, step }}
      >
        {(x, y) => {
          const edge = (values: number[]) =>
            values.map((value, i): [number, number] => [x(i), y(value)]);
          const choose = ({ offsetX }: MouseEvent) =>
            setMoment(within((last * (offsetX - x(0))) / (x(last) - x(0) || 1)));
          return (
            <g onClick={choose}>
              <rect x={x(0)} width={x(last) - x(0)} height={y(0)} fill="transparent" />
              {layers.map(({ name, color, bottoms, tops }) => (
                <path
                  class="area"
                  fill={color}
                  d={`${pathOf([...edge(tops), ...edge(bottoms).reverse()])}z`}
                >
                  <title>{name}</title>
                </path>
              ))}
              <line class="limit" x1={x(0)} x2={x(last)} y1={y(highest)} y2={y(highest)} />
              <text class="named" x={x(0) + 4} y={y(highest) - 4}>
                Peak: {bytes(highest)}
              </text>
              <line
                class="outline"
                x1={x(moment)}
                x2={x(moment)}
                y1={y(0)}
                y2={y(highest * 1.08)}
              />
            </g>
          );
        }}
      </Plot>
      <ul class="legend">
        {layers.map(({ name, color, held }) => (
          <li>
            <i style={{ background: color }} /> {name} <b>{bytes(held[moment] ?? 0)}</b>
          </li>
        ))}
      </ul>
    </>
  );
}

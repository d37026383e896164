import { highestOf, listOf, numberOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { duration, field, heading, percent, unitOf, withUnit } from "../format";
import { Card, Figures, figuresOf, Title, Warnings } from "../ui/parts";
import { inRuns, pathOf, Plot } from "../ui/plot";
import { TableCard } from "../ui/table";
import { roundStep } from "../ui/ticks";

const CURVES = [
  "power_w",
  "temperature_c",
  "sm_clock_mhz",
  "utilization_pct",
  "memory_used_bytes",
  "memory_temperature_c",
  "memory_clock_mhz",
];
const MOST_POINTS = 500;

const flaggedShare = (samples: Row[]) =>
  samples.filter((sample) => listOf(sample.throttle).length > 0).length / samples.length;

/** A missing reading leaves a gap. Where samples are many, each run shows its least and most. */
function Curve({ card, name }: { card: Row; name: string }) {
  const samples = rowsOf(card.samples);
  const runs = inRuns(samples, MOST_POINTS).map((run, i, all) => ({
    from: Number(all[i - 1]?.at(-1)?.t_ns ?? 0),
    to: Number(run.at(-1)?.t_ns),
    values: run.flatMap((sample) => numberOf(sample[name]) ?? []).sort((a, b) => a - b),
    flagged: flaggedShare(run),
  }));
  const highest = highestOf(runs.flatMap((run) => run.values.slice(-1)));
  if (highest === -Infinity) return null;
  const limit = name === "power_w" ? numberOf(samples.at(-1)?.power_limit_w) : undefined;
  const most = Math.max(highest, limit ?? 0) || 1;
  const step =
    unitOf(name) === unitOf("_bytes") ? 2 ** Math.ceil(Math.log2(most / 4)) : roundStep(most / 4);
  const high = step * Math.ceil(most / step);
  const text = (value: number) => withUnit(value, unitOf(name));
  // A sample is flagged for a moment's throttling too, so the card's own total sets the scale.
  const share = Number(card.throttled_ns ?? 0) / Number(card.duration_ns);
  const scale = Math.min(1, share / flaggedShare(samples)) || 0;
  const note = `throttled ${percent(100 * share)} of the time, by the height of the shading`;
  return (
    <Card title={heading(name)} note={scale > 0 && note} half>
      <Plot
        label={heading(name)}
        x={{ low: 0, high: runs.at(-1)?.to ?? 0, text: duration }}
        y={{ low: 0, high, step, text }}
      >
        {(x, y) => (
          <>
            {runs
              .filter(({ flagged }) => flagged * scale > 0)
              .map(({ from, to, flagged }) => {
                const height = Math.max(2, y(0) - y(high * flagged * scale));
                return (
                  <rect
                    class="shade"
                    x={x(from)}
                    width={x(to) - x(from)}
                    y={y(0) - height}
                    height={height}
                  />
                );
              })}
            {limit !== undefined && (
              <>
                <line
                  class="limit"
                  x1={x(0)}
                  x2={x(runs.at(-1)?.to ?? 0)}
                  y1={y(limit)}
                  y2={y(limit)}
                />
                <text x={x(0) + 4} y={y(limit) + 13}>
                  limit
                </text>
              </>
            )}
            <path
              class="curve"
              d={runs
                .map(({ from, to, values }, i) => {
                  const [least, most] = [values[0], values.at(-1)];
                  if (least === undefined || most === undefined) return "";
                  const step = pathOf([
                    [x(from), y(least)],
                    [x(to), y(most)],
                  ]);
                  return runs[i - 1]?.values.length ? step.replace("M", "L") : step;
                })
                .join("")}
            />
          </>
        )}
      </Plot>
    </Card>
  );
}

export function PowerReport({ report }: { report: Row }) {
  const run = rowOf(report.run);
  return (
    <div class="page">
      <Title text={textOf(run.command) || "Power, heat and clocks"}>
        {[run.host, run.started].map(textOf).filter(Boolean).join(" · ")}
      </Title>
      <Warnings report={report} />
      <Figures of={[["Total energy", field("energy_j", report.energy_j)]]} />
      {rowsOf(report.devices).map((card) => (
        <>
          <h2 class="title">{`GPU ${String(card.index)}: ${textOf(card.name)}`}</h2>
          <Figures
            of={figuresOf(
              card,
              "duration_ns",
              "energy_j",
              "mean_power_w",
              "peak_power_w",
              "power_limit_w",
              "peak_temperature_c",
              "throttled_ns",
            )}
          />
          <TableCard
            title="Throttling"
            rows={rowsOf(card.throttling)}
            columns={[
              "cause",
              "time_ns",
              "time_pct=Share",
              "mean_sm_clock_mhz",
              "min_sm_clock_mhz",
              "method",
            ]}
          />
          {CURVES.map((name) => (
            <Curve card={card} name={name} />
          ))}
          <TableCard
            title="Not read"
            rows={Object.entries(rowOf(card.absent)).map(([key, reason]) => ({
              reading: heading(key),
              reason,
            }))}
          />
        </>
      ))}
    </div>
  );
}

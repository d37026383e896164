import type { Doc } from "../data/doc";
import { placeOf } from "../data/items";
import { listOf, numberOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { duration, percent, shortName } from "../format";
import type { State } from "../state";
import { padded } from "../timeline/viewport";
import { useAsync } from "../ui/async";
import { Card } from "../ui/parts";
import { finding, marking, type PageProps } from "./page";

const LANES_TRIED = 64;

const instancesOf = (advice?: Row) => rowsOf(rowOf(advice?.evidence).instances);

/** Goes to one instance of a piece of advice, with some of what lies around it. */
function evidenceOf(doc: Doc, place: number, number = 0): Partial<State> | undefined {
  const advice = rowsOf(doc.report.advice)[place] ?? {};
  const instance = instancesOf(advice)[number];
  if (doc.hasTrace && instance) {
    const from = Number(instance.start_ns);
    const span = { from, to: from + Number(instance.duration_ns) };
    return { ...marking(span), view: padded(span, 1), evidence: [place, number] };
  }
  if (rowsOf(doc.report.kernels).some((kernel) => kernel.name === advice.name))
    return { page: "kernel", kernel: textOf(advice.name) };
  return doc.hasTrace && advice.name ? finding(advice) : undefined;
}

function savingOf(advice: Row, steady: Row): string {
  const [each, step] = [numberOf(advice.iteration_saving_ns), numberOf(steady.iteration_ns)];
  const whole = numberOf(advice.saving_ns ?? advice.max_saving_ns);
  if (whole === undefined) return "";
  const amount =
    each !== undefined && step
      ? `${duration(each)} a step (${percent((100 * each) / step)})`
      : duration(whole);
  return `saves ${advice.saving_ns === undefined ? "at most" : "about"} ${amount}`;
}

/** Over the timeline, while it shows an instance. */
export function EvidenceBar({ doc, state, update }: PageProps) {
  const [place = -1, number = 0] = state.evidence ?? [];
  const advice = rowsOf(doc.report.advice)[place];
  const count = instancesOf(advice).length;
  const { mark } = state;
  // An instance that is one kernel is selected too.
  useAsync(async () => {
    if (!mark || !advice) return;
    const { layout, events } = await doc.trace();
    const lanes = layout.lanes
      .flatMap(({ kind }, lane) => (kind === "kernel" ? [lane] : []))
      .slice(0, LANES_TRIED);
    const found = await Promise.all(lanes.map((lane) => events.event({ start: mark.from, lane })));
    const own = found.find((each) => each?.item.end === mark.to);
    if (own) update({ selected: { doc: doc.id, ...placeOf(own.item) } });
  }, [advice, number]);
  if (!advice || count === 0) return null;
  const go = (by: number) =>
    update(evidenceOf(doc, place, (number + by + count) % count) ?? {}, true);
  return (
    <div class="notice evidence" role="region" aria-label="Evidence">
      <span>
        <code>{textOf(advice.rule)}</code>: {textOf(advice.message)}
      </span>
      <b>
        {number + 1} of the {count} longest
      </b>
      <button aria-label="Previous instance" onClick={() => go(-1)}>
        ‹
      </button>
      <button aria-label="Next instance" onClick={() => go(1)}>
        ›
      </button>
      <button onClick={() => update({ evidence: undefined })}>Close</button>
    </div>
  );
}

/** How long a step takes, and what bounds it. */
export function SteadyCard({ steady }: { steady: Row }) {
  const lines = listOf(steady.lines ?? (steady.message ? [steady.message] : [])).map(textOf);
  return lines.length === 0 ? null : (
    <Card title="Steady state">
      {lines.map((line, i) => (
        <p class={i < 2 ? "answer" : "muted"}>{line}</p>
      ))}
    </Card>
  );
}

export function AdviceCard({ doc, update }: PageProps) {
  const advice = rowsOf(doc.report.advice);
  if (advice.length === 0 && doc.report.explanation_absent_because !== undefined) return null;
  return (
    <Card title="Advice" note={advice.length > 1 && "by saving; savings overlap"}>
      {advice.length === 0 && (
        <p class="muted">igt found none of the patterns that it looks for.</p>
      )}
      <ol class="advice">
        {advice.map((each, place) => {
          const evidence = evidenceOf(doc, place);
          return (
            <li>
              <h3>
                <code>{textOf(each.rule)}</code>{" "}
                <span class="good">{savingOf(each, rowOf(doc.report.steady))}</span>{" "}
                {each.fix === undefined && (
                  <small title={textOf(each.name)}>{shortName(textOf(each.name))}</small>
                )}
              </h3>
              <p>
                {textOf(each.message)} {textOf(each.fix)}
              </p>
              {each.command !== undefined && <pre>{textOf(each.command)}</pre>}
              {evidence && (
                <button class="link" onClick={() => update(evidence)}>
                  Show the evidence
                </button>
              )}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}

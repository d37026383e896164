import type { Doc } from "../data/doc";
import { numberOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { duration, shortName } from "../format";
import { FRESH, type State } from "../state";
import { Card } from "../ui/parts";
import { marking, type PageProps } from "./page";

function evidenceOf(doc: Doc, advice: Row): Partial<State> | undefined {
  const evidence = rowOf(advice.evidence);
  const name = textOf(advice.name);
  const from = numberOf(evidence.from_ns) ?? numberOf(evidence.start_ns);
  if (doc.hasTrace && from !== undefined) {
    const to = numberOf(evidence.to_ns) ?? from + (numberOf(evidence.duration_ns) ?? 0);
    return { ...marking({ from, to }), search: name };
  }
  if (rowsOf(doc.report.kernels).some((kernel) => kernel.name === name))
    return { page: "kernel", kernel: name };
  return doc.hasTrace ? { ...FRESH, page: "timeline", search: name } : undefined;
}

function savingOf({ saving_ns, max_saving_ns }: Row): string {
  if (typeof saving_ns === "number") return `saves about ${duration(saving_ns)}`;
  return typeof max_saving_ns === "number" ? `saves ${duration(max_saving_ns)} at most` : "";
}

export function AdviceCard({ doc, update }: PageProps) {
  const advice = rowsOf(doc.report.advice);
  if (advice.length === 0 && doc.report.explanation_absent_because !== undefined) return null;
  return (
    <Card
      title="Advice"
      note={advice.length > 1 && "by saving, then what counters suggest; savings overlap"}
    >
      {advice.length === 0 && (
        <p class="muted">igt found none of the patterns that it looks for.</p>
      )}
      <ol class="advice">
        {advice.map((each) => {
          const evidence = evidenceOf(doc, each);
          return (
            <li>
              <h3>
                <code>{textOf(each.rule)}</code> <span class="good">{savingOf(each)}</span>{" "}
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

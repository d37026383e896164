import type { FunctionComponent } from "preact";
import type { Doc } from "../data/doc";
import { type Row, rowsOf } from "../data/json";
import type { DocumentStatus } from "../data/protocol";
import { ComparePage, DiffReport } from "./diff";
import { KernReport } from "./kern";
import { KernelPage } from "./kernel";
import { MemReport } from "./mem";
import { MemoryPage } from "./memory";
import { ModelPage } from "./model";
import { Overview } from "./overview";
import type { PageProps } from "./page";
import { PowerReport } from "./power";
import { StacksPage } from "./stacks";
import { Tables } from "./tables";
import { TimelinePage } from "./timelines";

export type Page = [key: string, title: string, view: FunctionComponent<PageProps>];

const only = (title: string, View: FunctionComponent<{ report: Row }>): Page => [
  "overview",
  title,
  ({ doc }) => <View report={doc.report} />,
];

const OTHERS = new Map([
  ["diff", ["overview", "Comparison", ({ doc }) => <DiffReport doc={doc} />] satisfies Page],
  ["mem", ["overview", "Memory check", MemReport] satisfies Page],
  ["kern", ["overview", "Kernel binary", KernReport] satisfies Page],
  ["power", only("Power", PowerReport)],
]);
const TIMELINE: Page = ["timeline", "Timeline", TimelinePage];
const TABLES = only("Tables", Tables);
const SideBySide = (props: PageProps) => <TimelinePage {...props} sideBySide />;

export function pagesOf(
  doc: Doc,
  base: Doc | undefined,
  others: DocumentStatus[],
): [Page, ...Page[]] {
  if (doc.kind !== "report")
    return [OTHERS.get(doc.kind) ?? TABLES, ...(doc.hasTrace ? [TIMELINE] : [])];
  const has = (key: string) => rowsOf(doc.report[key]).length > 0;
  const wanted: [boolean, Page][] = [
    [doc.hasTrace, TIMELINE],
    [true, ["kernel", "Kernels", KernelPage]],
    [has("operators") || has("modules"), ["model", "Model", ModelPage]],
    [has("tensor_peaks"), ["memory", "Memory", MemoryPage]],
    [has("stacks"), ["stacks", "Stacks", StacksPage]],
    [others.length > 0, ["compare", "Compare", ComparePage]],
    [
      doc.hasTrace && (base?.hasTrace ?? others.some((each) => each.is_trace)),
      ["both", "Side by side", SideBySide],
    ],
  ];
  return [
    ["overview", "Overview", Overview],
    ...wanted.flatMap(([is, page]) => (is ? [page] : [])),
  ];
}

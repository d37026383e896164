import { type Row, rowsOf, textOf } from "../data/json";
import { heading } from "../format";
import { Title, Warnings } from "../ui/parts";
import { TableCard } from "../ui/table";

/** Any other report of igt's, as its tables. */
export function Tables({ report }: { report: Row }) {
  return (
    <div class="page">
      <Title text={textOf(report.schema)} />
      <Warnings report={report} />
      {Object.entries(report).map(([key, value]) => (
        <TableCard title={heading(key)} rows={rowsOf(value)} first={50} />
      ))}
    </div>
  );
}

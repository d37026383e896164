import { useState } from "preact/hooks";
import { BLUE, GREEN, ORANGE, PINK } from "../colors";
import { numberOf, type Row, rowOf, rowsOf, textOf } from "../data/json";
import { duration, instant, percent } from "../format";
import { Failure, Loading, messageOf } from "../ui/async";
import { CAUSE } from "../ui/causes";
import { Card, Name } from "../ui/parts";
import { type Part, Split } from "../ui/plot";
import { type Column, named, share, Table, TableCard } from "../ui/table";
import { finding, marking, type PageProps } from "./page";

/** They add up to the span: what ran beside compute is counted as compute. */
function partsOf(row: Row): Part[] {
  const ns = (key: string) => numberOf(row[`${key}_ns`]) ?? 0;
  const communication = ns("communication") - ns("hidden_communication");
  const rest = ns("span") - ns("compute") - communication;
  const knowsIdle = row.idle_ns !== undefined;
  const copies = knowsIdle ? rest - ns("idle") : ns("copy") - ns("hidden_copy");
  const parts: [string, number, string?][] = [
    ["Compute", ns("compute"), BLUE.fill],
    ["Communication", communication, GREEN.fill],
    ["Copies", copies, ORANGE.fill],
    [knowsIdle ? "Idle" : "Idle or not recorded", rest - copies],
  ];
  return parts.map(([label, value, color]) => {
    const text = `${duration(value)} (${percent((100 * value) / ns("span"))})`;
    return { label, value, text, color };
  });
}

function busyPartsOf({ busy_ns, idle_ns }: Row): Part[] {
  const [busy, idle] = [numberOf(busy_ns) ?? 0, numberOf(idle_ns) ?? 0];
  return [
    { label: "Busy", value: busy, text: duration(busy), color: PINK.fill },
    { label: "Idle", value: idle, text: duration(idle) },
  ];
}

function Unexplained({ doc, explain }: PageProps) {
  const [outcome, setOutcome] = useState<string>();
  const reason = textOf(doc.report.explanation_absent_because);
  const start = () => {
    setOutcome("");
    explain().catch((error: unknown) => setOutcome(messageOf(error)));
  };
  if (outcome === "") return <Loading text="Explaining. The timeline works meanwhile." />;
  if (outcome) return <Failure text={outcome} />;
  return (
    <>
      <p class="muted">There are no idle causes, iterations or advice on patterns: {reason}.</p>
      {reason.includes("--explain") && doc.hasTrace && !doc.source.isFile && (
        <button onClick={start}>Explain it now</button>
      )}
    </>
  );
}

/** "GPU 0", for a device's id. */
export function deviceLabel(report: Row, id: unknown): string {
  const label = rowsOf(report.devices).find((row) => row.id === id)?.label;
  return textOf(label) || `GPU (id ${String(id)})`;
}

export function TimeCards(props: PageProps) {
  const { doc, update } = props;
  const { report } = doc;
  const split = rowsOf(report.device_time);
  const devices = split.length > 0 ? split : rowsOf(report.devices).filter((row) => row.busy_ns);
  const device: Column = { key: "id", title: "Device", show: (row) => deviceLabel(report, row.id) };
  const label = (row: Row) => {
    const [own, name] = [deviceLabel(report, row.id), textOf(row.name)];
    return devices.length < 2 || name.includes(`(${own})`)
      ? name
      : own.startsWith(name)
        ? own
        : `${own}: ${name}`;
  };
  const start: Column = {
    key: "start_ns",
    show(row) {
      const from = Number(row.start_ns);
      const go = () => update(marking({ from, to: from + Number(row.duration_ns) }));
      const text = instant(from, 1000);
      return doc.hasTrace ? (
        <button class="link" onClick={go}>
          {text}
        </button>
      ) : (
        text
      );
    },
  };
  const causes = rowsOf(report.idle_causes);
  const lines = rowsOf(report.host_in_gaps);
  const gaps = rowsOf(report.longest_gaps).map((gap) => {
    const { name, state, idle_ns } = rowOf(gap.host);
    return { ...gap, host: name, state, host_ns: idle_ns };
  });
  const host: Column = {
    key: "host",
    title: "Host mostly at",
    show: (row) => <Name text={textOf(row.host)} />,
  };
  const toLine = (row: Row) => update(finding(row));
  const isSampled = lines.length > 0;
  return (
    <>
      <Card
        title="Where the time went"
        note={`from each device's first work to its last${report.steady ? ", with start-up and warm-up" : ""}`}
      >
        {devices.map((row) => (
          <div class="device">
            <h3>{label(row)}</h3>
            <Split parts={split.length > 0 ? partsOf(row) : busyPartsOf(row)} />
            {Number(row.hidden_communication_ns) + Number(row.hidden_copy_ns) > 0 && (
              <p class="muted">
                Beside compute ran{" "}
                {["communication", "copy"]
                  .filter((use) => Number(row[`hidden_${use}_ns`]) > 0)
                  .map(
                    (use) =>
                      `${duration(Number(row[`hidden_${use}_ns`]))} more of ${use === "copy" ? "copies" : use}`,
                  )
                  .join(" and ")}
                .
              </p>
            )}
          </div>
        ))}
        {devices.length === 0 && <p class="muted">No work ran on a device.</p>}
        {report.explanation_absent_because !== undefined && <Unexplained key={doc} {...props} />}
      </Card>
      {causes.length > 0 && (
        <>
          <Card title="Why it was idle">
            <Table
              rows={causes}
              columns={[
                ...(devices.length > 1 ? [device] : []),
                CAUSE,
                share("idle_pct"),
                "total_ns",
                "gaps",
              ]}
            />
            {!isSampled && report.host_time === undefined && (
              <p class="muted">igt prof --cpu names the line at which the host spent each gap.</p>
            )}
          </Card>
          <TableCard
            title="What the host did while the device was idle"
            note="sampled, in the thread that launched next"
            rows={lines}
            first={6}
            columns={["name=Line", share("idle_pct"), "idle_ns=Time", "state", named("mostly_in")]}
            onName={doc.hasTrace ? toLine : undefined}
          />
          <Card title="Longest gaps">
            <Table
              rows={gaps}
              first={5}
              columns={[
                start,
                ...(devices.length > 1 ? [device] : []),
                "duration_ns",
                CAUSE,
                "call",
                named("range"),
                host,
                "state",
                "host_ns=For",
              ]}
            />
          </Card>
        </>
      )}
    </>
  );
}

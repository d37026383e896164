import type { ComponentChildren } from "preact";
import { swatchOf } from "../colors";
import { listOf, type Row, rowOf, textOf } from "../data/json";
import { change, counted, field, heading, shortName } from "../format";
import { CardTitle } from "./table_memory";

interface CardProps {
  title: string;
  note?: ComponentChildren;
  half?: boolean;
  children: ComponentChildren;
}

export function Card({ title, note, half, children }: CardProps) {
  return (
    <section class={half ? "card half" : "card"} aria-label={title}>
      <h2>
        {title} {note && <small>{note}</small>}
      </h2>
      <CardTitle.Provider value={title}>{children}</CardTitle.Provider>
    </section>
  );
}

/** Large figures. One with no value is left out. */
export function Figures({ of }: { of: [label: string, value: string][] }) {
  return (
    <dl class="figures">
      {of
        .filter(([, value]) => value !== "")
        .map(([label, value]) => (
          <div>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export const figuresOf = (row: Row, ...keys: string[]): [string, string][] =>
  keys.map((key) => [heading(key), field(key, row[key])]);

/** A row's fields, each beside the baseline's where there is one. */
export function Fields({ row, base, keys }: { row: Row; base?: Row; keys?: string[] }) {
  const shown = (keys ?? Object.keys(row)).filter((key) => field(key, row[key]) !== "");
  return (
    <dl class={base ? "fields compared" : "fields"}>
      {shown.map((key) => (
        <div>
          <dt>{heading(key)}</dt>
          <dd>
            {field(key, row[key])} {base && <Against name={key} now={row[key]} base={base[key]} />}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Against({ name, now, base }: { name: string; now: unknown; base: unknown }) {
  if (base === undefined || JSON.stringify(now) === JSON.stringify(base)) return null;
  return (
    <span class="muted">
      was {field(name, base)} <Change now={now} base={base} judged={name.endsWith("_ns")} />
    </span>
  );
}

export const changeOf = (now: unknown, base: unknown) =>
  typeof now === "number" && typeof base === "number" && base !== 0
    ? (100 * (now - base)) / base
    : undefined;

/** Where it is `judged`, more is worse. */
export function Change({ now, base, judged }: { now: unknown; base: unknown; judged: boolean }) {
  const percent = changeOf(now, base);
  if (percent === undefined) return null;
  const tone = !judged || Math.abs(percent) < 1 ? "" : percent > 0 ? "bad" : "good";
  return <span class={tone}>{change(percent)}</span>;
}

/** Short, with the whole on hover. */
export function Name({
  text,
  label,
  onClick,
}: {
  text: string;
  label?: string;
  onClick?: () => void;
}) {
  const Tag = onClick ? "button" : "span";
  return (
    <Tag class={onClick ? "name link" : "name"} title={text} onClick={onClick}>
      <i style={{ background: swatchOf(text).fill }} />
      {label || shortName(text)}
    </Tag>
  );
}

export function Notice({ children }: { children: ComponentChildren }) {
  return <p class="notice">{children}</p>;
}

export function Notices({ lines }: { lines: string[] }) {
  return lines.length === 0 ? null : (
    <div class="notice" role="note">
      {lines.map((text) => (
        <p>{text}</p>
      ))}
    </div>
  );
}

// These have only their largest rows in any report.
const ALWAYS_CUT = /^(critical_path|host_in_gaps)$|outliers$/;

/** What --kernel and --top kept out of the report. */
export function omissionsOf(report: Row): string[] {
  const filter = textOf(rowOf(report.run).kernel_filter);
  const lists = Object.entries(rowOf(report.rows_left_out))
    .filter(([key]) => !ALWAYS_CUT.test(key))
    .map(([key, count]) => `${heading(key)} lacks ${counted(Number(count), "row")}`);
  return [
    filter && `Only the kernels that match ${filter} are listed and counted (--kernel).`,
    lists.length > 0 && `Only the largest rows are listed (--top): ${lists.join(", ")}.`,
  ].filter((line): line is string => Boolean(line));
}

export function Warnings({ report }: { report: Row }) {
  const incomplete = report.complete === false ? ["This is incomplete."] : [];
  const warnings = listOf(report.warnings).map(textOf);
  return <Notices lines={[...incomplete, ...omissionsOf(report), ...warnings]} />;
}

export function Title({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <header class="title">
      <h1>{text}</h1>
      {children && <p class="muted">{children}</p>}
    </header>
  );
}

interface SwitchProps<T> {
  label: string;
  choices: [T, string, ...string[]][];
  chosen: T;
  choose: (value: T) => void;
}

export function Switch<T>({ label, choices, chosen, choose }: SwitchProps<T>) {
  return (
    <div class="switch" role="group" aria-label={label}>
      {choices.map(([value, text]) => (
        <button aria-pressed={value === chosen} onClick={() => choose(value)}>
          {text}
        </button>
      ))}
    </div>
  );
}

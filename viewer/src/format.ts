import { isRow, type Row, textOf } from "./data/json";

/** Four significant digits, in the largest unit that leaves a whole part. */
function scaled(value: number, step: number, units: string[]): string {
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= step - 0.05; unit++) value /= step;
  return `${plain(value)} ${units[unit]}`.trim();
}

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export function plain(value: number): string {
  return Math.abs(value) >= 1000 ? grouped.format(value) : String(Number(value.toPrecision(4)));
}

export const duration = (ns: number) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
export const bytes = (count: number) => scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const percent = (value: number) => `${value.toFixed(1)}%`;
export const change = (value: number) =>
  Math.abs(value) < 0.05 ? "0.0%" : (value > 0 ? "+" : "") + percent(value);
export const counted = (count: number, one: string, many = `${one}s`) =>
  `${plain(count)} ${count === 1 ? one : many}`;

const withPrefix = (value: number, unit: string) =>
  scaled(
    value,
    1000,
    ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + unit),
  );

/** A time from the start, with every digit down to `precision` nanoseconds. */
export function instant(ns: number, precision = 1): string {
  const size = Math.abs(ns);
  if (size === 0) return "0";
  const place = Math.max(0, Math.min(3, Math.floor(Math.log10(size) / 3)));
  const decimals = Math.max(0, 3 * place - Math.floor(Math.log10(precision) + 1e-9));
  const digits = (ns / 1000 ** place).toFixed(decimals).replace(/(?:\.\d{3}|\d{3})(?=\d)/g, spaced);
  return `${digits} ${["ns", "µs", "ms", "s"][place]}`;
}

function spaced(match: string, offset: number, whole: string): string {
  const point = whole.indexOf(".");
  return point >= 0 && offset >= point ? `${match}\u2009` : match;
}

export function withUnit(value: number, unit: string): string {
  if (unit === "ns") return duration(value);
  if (unit === "bytes") return bytes(value);
  if (unit === "%") return percent(value);
  if (unit === "C") return `${plain(value)} °C`;
  if (unit === "J" && value !== 0 && Math.abs(value) < 1)
    return scaled(value * 1e6, 1000, ["µJ", "mJ"]);
  if (["B/s", "FLOP", "FLOP/s", "J"].includes(unit)) return withPrefix(value, unit);
  return `${plain(value)} ${unit}`.trim();
}

const UNITS: [RegExp, string][] = [
  [/_ns$/, "ns"],
  [/bytes_per_second$/, "B/s"],
  [/flops?_per_second$/, "FLOP/s"],
  [/^bytes_per_iteration$/, "bytes"],
  [/(^|_)bytes$/, "bytes"],
  [/_pct$/, "%"],
  [/_w$/, "W"],
  [/_j$/, "J"],
  [/_c$/, "C"],
  [/_mhz$/, "MHz"],
];
const IDS = /(^|_)(id|pid|thread|stream|context|correlation|line|index|graph|node|offset|number)$/;

export const unitOf = (key: string) => UNITS.find(([pattern]) => pattern.test(key))?.[1] ?? "";

/** A field of a report, whose key tells its unit. Empty where it was not measured. */
export function field(key: string, value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") {
    if (key === "change_pct") return change(value);
    return IDS.test(key) ? String(value) : withUnit(value, unitOf(key));
  }
  if (Array.isArray(value)) {
    const isShape = value.every((each) => typeof each === "number");
    const between = isShape ? " × " : key === "path" ? " › " : ", ";
    return value.map((each) => field("", each)).join(between);
  }
  if (!isRow(value)) return "";
  return Object.entries(value)
    .map(([name, each]) => `${heading(name).toLowerCase()} ${field(name, each)}`)
    .join(", ");
}

const CAPITALS = /\b(sm|gpu|api|pid|dram|l1|l2|id|uuid|pci|ipc|fp\d+)\b/g;

/** "Peak memory" for peak_memory_bytes. */
export function heading(key: string): string {
  const words = key
    .replace(/(.)_(ns|pct|w|j|c|mhz|bytes)$/, "$1")
    .replaceAll("_", " ")
    .replace(CAPITALS, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Without a C++ name's result type, namespaces and parameters, which say the least. A file and line stay. */
export function shortName(name: string): string {
  const [place = ""] = / \([^()]*:\d+\)$/.exec(name.slice(-300)) ?? [];
  if (place) return shortName(name.slice(0, -place.length)) + place;
  const bare = name.slice(0, 300).replaceAll("(anonymous namespace)::", "");
  if (!bare.startsWith("void "))
    return bare.replace(/^(\w+::)*(?!operator)(\w+)\((?!.*\)::).*\)$/s, "$2");
  return bare
    .slice(5)
    .replace(/\b\w+::/g, "")
    .replace(/^(\w+)\(.*/s, "$1");
}

export const fileName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** With as many of their folders as it takes to tell them apart. */
export function distinctNames(paths: string[]): string[] {
  for (let parts = 1; ; parts++) {
    const names = paths.map((path) => path.split("/").slice(-parts).join("/"));
    if (new Set(names).size === new Set(paths).size) return names;
  }
}

/** In lower case, and with single spaces, as a page shows them. */
export const asTyped = (text: string) =>
  text.replace(/ +/g, " ").replace(/[A-Z]+/g, (part) => part.toLowerCase());

/** `part` is as `asTyped` gives it. It may leave out namespaces, as a short name does. */
export function hasPart(name: string, part: string): boolean {
  const lower = asTyped(name);
  const bare = () => lower.replace(/(\(anonymous namespace\)|(?<!\w)\w*)::/g, "");
  return lower.includes(part) || (lower.includes("::") && bare().includes(part));
}

/** Short names. Those that would read alike, as overloads do, are longer. */
export function labelsFor(rows: Row[]): (row: Row) => string {
  const sharedIn = (form: (row: Row) => string) => {
    const [names, shared] = [new Map<string, unknown>(), new Set<string>()];
    for (const row of rows) {
      const label = form(row);
      if ((names.get(label) ?? row.name) !== row.name) shared.add(label);
      names.set(label, row.name);
    }
    return shared;
  };
  const short = (row: Row) => shortName(textOf(row.name));
  const forms = [(row: Row) => textOf(row.label) || short(row), short].map((form) => ({
    form,
    shared: sharedIn(form),
  }));
  return (row) =>
    forms.find(({ form, shared }) => !shared.has(form(row)))?.form(row) ??
    textOf(row.name).replace(/^void /, "");
}

/** A frame's function. One that holds a lambda keeps the parameters that tell it from others. */
export const withoutParameters = (name: string) =>
  name.includes("lambda") ? name : name.replace(/(?<=[\w>])(?<!operator)\(.*/s, "");

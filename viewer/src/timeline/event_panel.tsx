import type { Trace } from "../data/doc";
import { placeOf } from "../data/items";
import { MOST_LINKS } from "../data/local_events";
import { highestOf, lowestOf, type Row } from "../data/json";
import type { EventDetails, Item } from "../data/protocol";
import { duration, instant, plain } from "../format";
import type { Update } from "../state";
import { Fields, Name } from "../ui/parts";

interface Props {
  trace: Trace;
  event: EventDetails;
  pinned?: EventDetails;
  isPinned: boolean;
  follow: (item: Item) => void;
  update: Update;
}

const LINKS_LISTED = 8;
const NOT_COMPARED = [
  "run",
  "pid",
  "thread",
  "device",
  "device_number",
  "context",
  "stream",
  "graph",
  "graph_node",
];

/** What a launch is compared by. */
export function comparable({ item, fields }: EventDetails): Row {
  const kept = Object.entries(fields).filter(([key]) => !NOT_COMPARED.includes(key));
  return { duration_ns: item.end - item.start, ...Object.fromEntries(kept) };
}

export function EventPanel({ trace, event, pinned, isPinned, follow, update }: Props) {
  const { item, fields, links, correlation } = event;
  const name = trace.nameOf(item);
  const isCall = fields.kind === "api";
  const lane = trace.layout.lanes[item.lane];
  const device = fields.device === undefined ? undefined : trace.device(Number(fields.device));
  const row = {
    ...comparable(event),
    start: instant(item.start),
    rank: lane?.rank,
    ...fields,
    device,
    device_number: undefined,
  };
  const pin = isPinned ? undefined : { doc: trace.doc, ...placeOf(item) };
  if (lane?.kind === "collective") return null;
  return (
    <section class="panel" aria-label="Event">
      <h2 class="whole">{name}</h2>
      <div class="actions">
        {fields.kind === "kernel" && (
          <button onClick={() => update({ doc: trace.doc, page: "kernel", kernel: name })}>
            Kernel page
          </button>
        )}
        {fields.kind !== "sample" && (
          <button aria-pressed={isPinned} onClick={() => update({ pinned: pin })}>
            {isPinned ? "Stop using as baseline" : "Use as baseline"}
          </button>
        )}
      </div>
      {isCall && links.length > 1 && (
        <p>
          It launched {links.length === MOST_LINKS || trace.events.grain > 0 ? "at least " : ""}
          {plain(links.length)} kernels and copies, over{" "}
          {duration(
            highestOf(links.map((link) => link.end)) - lowestOf(links.map((link) => link.start)),
          )}
          .
        </p>
      )}
      {links.slice(0, LINKS_LISTED).map((link) => (
        <p class="linked">
          {isCall ? "Launched" : "Launched by"}
          <Name text={trace.nameOf(link)} onClick={() => follow(link)} />
          <span class="muted">
            {duration(Math.abs(link.start - item.start))}{" "}
            {link.start < item.start ? "earlier" : "later"}
          </span>
        </p>
      ))}
      {links.length > LINKS_LISTED && <p class="muted">These are the first {LINKS_LISTED}.</p>}
      <Fields
        row={{ ...row, correlation: correlation || undefined }}
        base={pinned && !isPinned ? comparable(pinned) : undefined}
      />
    </section>
  );
}

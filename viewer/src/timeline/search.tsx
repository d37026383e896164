import { useMemo, useRef, useState } from "preact/hooks";
import type { Trace } from "../data/doc";
import { placeOf } from "../data/items";
import { sumOf } from "../data/json";
import type { Item } from "../data/protocol";
import { kindsIn, searchFor } from "../data/source";
import { counted, plain } from "../format";
import { messageOf, useAsync } from "../ui/async";
import { useKeys } from "../ui/keys";

interface Props {
  /** A search goes through one after the other. */
  traces: Trace[];
  text: string;
  selected?: { trace: Trace; item: Item };
  /** With nothing selected, the next match is the first trace's first after this. */
  from: number;
  onText: (text: string) => void;
  onFound: (trace: Trace, item: Item) => void;
}

export function Search({ traces, text, selected, from, onText, onFound }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const [error, setError] = useState("");
  const counting = useMemo(() => {
    const count = async (trace: Trace) =>
      text.trim() ? (await trace.events.matches(text)).count : 0;
    return Promise.all(traces.map(count));
  }, [...traces, text]);
  const known = useAsync(() => counting, [counting]);
  const counts = known.value ?? [];
  const count = sumOf(counts);
  const current = Math.max(
    0,
    traces.findIndex((trace) => trace === selected?.trace),
  );
  const rank = useAsync(async () => {
    if (!selected || !text.trim() || selected.trace.events.grain > 0) return undefined;
    if (!searchFor(text)(selected.trace.names.get(selected.item.name))) return undefined;
    if (!kindsIn(text)(selected.trace.layout.lanes[selected.item.lane]?.kind)) return undefined;
    const before = await selected.trace.events.rank(text, placeOf(selected.item));
    return sumOf((await counting).slice(0, current)) + before + 1;
  }, [counting, selected?.item]).value;
  async function step(back: boolean) {
    const order = [...traces, ...traces, ...traces];
    try {
      if (sumOf(await counting) === 0) return;
      for (let i = 0; i <= traces.length; i++) {
        const trace = order[traces.length + current + (back ? -i : i)];
        if (!trace) break;
        const farEnd = { start: back ? trace.extent.to + 1 : trace.extent.from - 1, lane: 0 };
        const here = selected ? placeOf(selected.item) : { start: from, lane: 0 };
        const found = await trace.events.find(text, i === 0 ? here : farEnd, back);
        if (!found) continue;
        setError("");
        return onFound(trace, found);
      }
      setError("all merged in this file");
    } catch (failure) {
      setError(messageOf(failure));
    }
  }
  useKeys({ "/": () => input.current?.select(), n: () => step(false), N: () => step(true) });
  return (
    <div class="search" role="search">
      <span class="muted" role="status">
        {rank !== undefined && `${plain(rank)} of `}
        {text.trim() && known.value && counted(count, "match", "matches")}{" "}
        {text && (known.error ?? error)}
      </span>
      <input
        ref={input}
        type="search"
        placeholder="Search names  /"
        aria-label="Search"
        value={text}
        onInput={(event) => {
          setError("");
          onText(event.currentTarget.value);
        }}
        onKeyDown={(event) => {
          if (event.isComposing) return;
          if (event.key === "Enter") void step(event.shiftKey);
          if (event.key !== "Escape") return;
          event.preventDefault();
          event.currentTarget.blur();
        }}
      />
      <button aria-label="Previous match" disabled={count === 0} onClick={() => step(true)}>
        ‹
      </button>
      <button aria-label="Next match" disabled={count === 0} onClick={() => step(false)}>
        ›
      </button>
    </div>
  );
}

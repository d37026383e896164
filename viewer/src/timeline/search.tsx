import { useMemo, useRef, useState } from "preact/hooks";
import type { Trace } from "../data/doc";
import { sumOf } from "../data/json";
import type { Item, Place } from "../data/protocol";
import { namesWith } from "../data/source";
import { counted } from "../format";
import { messageOf } from "../ui/async";
import { useKeys } from "../ui/keys";

interface Props {
  trace: Trace;
  text: string;
  /** The next match is the first after this. */
  from: Place;
  onText: (text: string) => void;
  onFound: (item: Item) => void;
}

export function Search({ trace, text, from, onText, onFound }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const [error, setError] = useState("");
  const count = useMemo(
    () => (text ? sumOf(namesWith(trace.layout, text).map(([, , events]) => events)) : 0),
    [trace, text],
  );
  async function step(back: boolean) {
    if (count === 0) return;
    const farEnd = { start: back ? trace.extent.to + 1 : trace.extent.from - 1, lane: 0 };
    try {
      const found =
        (await trace.events.find(text, from, back)) ??
        (await trace.events.find(text, farEnd, back));
      setError(found ? "" : "all merged in this file");
      if (found) onFound(found);
    } catch (failure) {
      setError(messageOf(failure));
    }
  }
  useKeys({ "/": () => input.current?.select(), n: () => step(false), N: () => step(true) });
  return (
    <div class="search" role="search">
      <span class="muted" role="status">
        {text && counted(count, "match", "matches")} {text && error}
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

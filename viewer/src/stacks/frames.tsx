import { useState } from "preact/hooks";
import { BLUE, GREY, ORANGE, PINK, type Swatch } from "../colors";
import { textOf } from "../data/json";
import type { Frame } from "../data/protocol";
import { counted } from "../format";
import { type FrameKind, kindOf } from "./tree";

export const KINDS: Record<FrameKind, Swatch & { label: string }> = {
  own: { ...ORANGE, label: "The program's own line" },
  library: { ...GREY, label: "Library" },
  operator: { ...PINK, label: "Operator" },
  work: { ...BLUE, label: "Kernel or copy" },
};

/** "/src/train.py:42", or else the library. */
export function whereIs({ file, line, library }: Partial<Record<keyof Frame, unknown>>): string {
  if (!file) return textOf(library);
  return textOf(file) + (typeof line === "number" ? `:${line}` : "");
}

/** From the innermost frame. The program's own lines may lie under dozens of a library's. */
export function Stack({ title, frames }: { title: string; frames: Frame[] }) {
  const [isFolded, setFolded] = useState(false);
  const own = frames.filter((frame) => kindOf(frame) !== "library");
  const canFold = own.length > 0 && own.length < frames.length;
  return (
    <section class="panel" aria-label={title}>
      <h2>
        {title} <small>{counted(frames.length, "frame")}, innermost first</small>{" "}
        {canFold && (
          <button class="link" onClick={() => setFolded(!isFolded)}>
            {isFolded ? "Show" : "Hide"} libraries
          </button>
        )}
      </h2>
      <ol class="frames">
        {(canFold && isFolded ? own : frames).map((frame) => (
          <li class={kindOf(frame)} title={`${frame.name}\n${whereIs(frame)}`}>
            <i style={{ background: KINDS[kindOf(frame)].fill }} />
            <span>{frame.name}</span> <small>{whereIs(frame)}</small>
          </li>
        ))}
      </ol>
    </section>
  );
}

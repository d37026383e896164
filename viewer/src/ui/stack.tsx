import { type Row, rowsOf, textOf } from "../data/json";
import { field, fileName, withoutParameters } from "../format";

export function placeOf(frame: Row): string {
  if (frame.file !== undefined) return `${textOf(frame.file)}:${field("line", frame.line)}`;
  return fileName(textOf(frame.library));
}

export function Frames({ of }: { of: unknown }) {
  return (
    <ol class="stack">
      {rowsOf(of).map((frame) => (
        <li>
          <span title={textOf(frame.function)}>
            {withoutParameters(textOf(frame.function)) || "(unknown)"}
          </span>{" "}
          <span class="muted">{placeOf(frame)}</span>
        </li>
      ))}
    </ol>
  );
}

export function Stack({ title, of }: { title: string; of: unknown }) {
  return rowsOf(of).length === 0 ? null : (
    <>
      <h3>{title}</h3>
      <Frames of={of} />
    </>
  );
}

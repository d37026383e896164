import { numberOf, type Row } from "./json";
import type { EventDetails, Frame } from "./protocol";

export const byId = (frames: Frame[]) => new Map(frames.map((frame) => [frame.id, frame]));

/** An event's fields name its stack by the innermost frame, and each frame names its caller. */
export function withStack(
  { stack: id, ...fields }: Row,
  frames: Map<number, Frame>,
): Pick<EventDetails, "fields" | "stack"> {
  const stack: Frame[] = [];
  for (let at = frames.get(numberOf(id) ?? 0); at; at = frames.get(at.parent ?? 0)) stack.push(at);
  return { fields, stack };
}

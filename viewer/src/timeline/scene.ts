import type { Trace } from "../data/doc";
import type { EventDetails, Item, Span } from "../data/protocol";
import type { RowCache } from "./row_cache";
import { hasErrors, LEVEL_HEIGHT, PADDING, RULER_HEIGHT, type Track } from "./tracks";
import { lengthOf } from "./viewport";

/** All that one picture shows. Lengths are in CSS pixels. */
export interface Scene {
  trace: Trace;
  cache: RowCache;
  tracks: Track[];
  visible: Track[];
  view: Span;
  width: number;
  height: number;
  scroll: number;
  mark?: Span;
  selected?: EventDetails;
}

export const xOf = ({ view, width }: Scene, ns: number) =>
  ((ns - view.from) / lengthOf(view)) * width;
export const timeAt = ({ view, width }: Scene, x: number) =>
  view.from + (x / width) * lengthOf(view);
export const yOf = ({ scroll }: Scene, top: number) => RULER_HEIGHT + top - scroll;

const REACH_PIXELS = 4;

export interface Hit {
  track: Track;
  item: Item;
}

/** Of those under the pointer the shortest, which is drawn on top, or else the nearest. */
export function hitAt(scene: Scene, x: number, y: number): Hit | undefined {
  const track = scene.visible.find(({ top, height }) => y < yOf(scene, top + height));
  if (!track || y < RULER_HEIGHT || track.look === "heading") return undefined;
  const inside = Math.min(y - yOf(scene, track.top) - PADDING, track.height - 2 * PADDING - 1);
  const level = track.look === "events" ? Math.floor(Math.max(0, inside) / LEVEL_HEIGHT) : 0;
  let best: Item | undefined;
  // An error's label belongs to it.
  const reach = hasErrors(scene.trace, track) ? scene.width : REACH_PIXELS;
  let least = reach + 1;
  for (const item of scene.cache.get(track.id)?.items ?? []) {
    const distance = Math.max(0, xOf(scene, item.start) - x, x - xOf(scene, item.end) - 1);
    if (track.levelOf.get(item.lane) !== level || distance > Math.min(least, reach)) continue;
    if (best && distance === least && item.end - item.start > best.end - best.start) continue;
    [best, least] = [item, distance];
  }
  return best && { track, item: best };
}

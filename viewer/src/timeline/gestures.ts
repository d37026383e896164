import type { Span } from "../data/protocol";
import { type Hit, hitAt, type Scene, timeAt } from "./scene";
import { RULER_HEIGHT } from "./tracks";
import { lengthOf, shifted, zoomed } from "./viewport";

export interface Controls {
  scene: Scene;
  setView(view: Span): void;
  setMark(mark: Span): void;
  scrollBy(pixels: number): void;
  choose(hit: Hit | undefined, twice: boolean): void;
  hover(hit: Hit | undefined, event: MouseEvent): void;
}

const CLICK_PIXELS = 4;
const LINE_PIXELS = 30;

/** Follows mouse, trackpad and touch until the signal ends. `now` gives the latest controls. */
export function followGestures(canvas: HTMLElement, now: () => Controls, signal: AbortSignal) {
  const on = <Kind extends Event>(name: string, act: (event: Kind) => void) =>
    canvas.addEventListener(name, (event) => act(event as Kind), { signal, passive: false });
  const pointOf = (event: { clientX: number; clientY: number }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const hitOf = (event: MouseEvent) => hitAt(now().scene, pointOf(event).x, pointOf(event).y);
  const pan = (pixels: number) => {
    const { view, width } = now().scene;
    now().setView(shifted(view, (pixels / width) * lengthOf(view)));
  };
  const zoom = (factor: number, event: MouseEvent) => {
    const { view, width, trace } = now().scene;
    now().setView(zoomed(view, factor, pointOf(event).x / width, trace.extent));
  };

  let drag: { x: number; y: number; time: number; marks: boolean; moved: boolean } | undefined;
  on<PointerEvent>("pointerdown", (event) => {
    if (event.button !== 0) return;
    const { x, y } = pointOf(event);
    const marks = event.shiftKey || y < RULER_HEIGHT;
    drag = { x, y, time: Math.round(timeAt(now().scene, x)), marks, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  on<PointerEvent>("pointermove", (event) => {
    now().hover(drag ? undefined : hitOf(event), event);
    const { x, y } = pointOf(event);
    if (!drag || (!drag.moved && Math.hypot(x - drag.x, y - drag.y) < CLICK_PIXELS)) return;
    const time = Math.round(timeAt(now().scene, x));
    if (!drag.marks) {
      pan(drag.x - x);
      now().scrollBy(drag.y - y);
    } else if (time !== drag.time) {
      now().setMark({ from: Math.min(time, drag.time), to: Math.max(time, drag.time) });
    }
    drag = { ...drag, x, y, moved: true };
  });
  on<PointerEvent>("pointerup", (event) => {
    if (drag && !drag.moved) now().choose(hitOf(event), false);
    drag = undefined;
  });
  on("pointercancel", () => (drag = undefined));
  on<PointerEvent>("pointerleave", (event) => now().hover(undefined, event));
  on<MouseEvent>("dblclick", (event) => now().choose(hitOf(event), true));

  on<WheelEvent>("wheel", (event) => {
    event.preventDefault();
    now().hover(undefined, event);
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
    const [x, y] = [event.deltaX * unit, event.deltaY * unit];
    if (event.shiftKey || Math.abs(x) > Math.abs(y)) return pan(x || y);
    // A pinch comes as small turns of the wheel with Ctrl.
    zoom(Math.exp(Math.max(-0.7, Math.min(0.7, y * (event.ctrlKey ? 0.012 : 0.003)))), event);
  });

  // Safari has events of its own for a pinch.
  let scale = 1;
  on("gesturestart", (event) => {
    event.preventDefault();
    scale = 1;
  });
  on<MouseEvent & { scale: number }>("gesturechange", (event) => {
    event.preventDefault();
    zoom(scale / event.scale, event);
    scale = event.scale;
  });
}

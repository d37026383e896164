import { GREY, type Swatch, swatchOf } from "../colors";
import { ITERATION_LANE, type Trace } from "../data/doc";
import { bundled, isSample } from "../data/items";
import { highestOf, lowestOf } from "../data/json";
import type { Item } from "../data/protocol";
import { duration, instant, shortName, withUnit } from "../format";
import { roundStep, ticksBetween } from "../ui/ticks";
import { runsOf } from "./runs";
import { type Scene, xOf, yOf } from "./scene";
import { ThinBars } from "./thin_bars";
import { hasErrors, LEVEL_HEIGHT, PADDING, RULER_HEIGHT, topOfLane, type Track } from "./tracks";
import { lengthOf } from "./viewport";

const THINNEST = 2;
const THIN = 6;
const SHADES = [0.28, 0.6, 0.8, 1];
const DIMMED = 0;
const LABELLED = 26;
const WAITING = 0.4;
const BAR_HEIGHT = LEVEL_HEIGHT - 2;

interface Look extends Swatch {
  label: string;
}

const looks = new WeakMap<Trace, Map<number, Look>>();

function lookOf(trace: Trace, item: Item): Look {
  if (item.lane === ITERATION_LANE)
    return { ...GREY, label: `${item.name}: ${duration(item.high)}` };
  let known = looks.get(trace);
  if (!known) looks.set(trace, (known = new Map()));
  let look = known.get(item.name);
  if (!look) {
    const name = trace.name(item.name);
    known.set(
      item.name,
      (look = { ...swatchOf(name), label: trace.names.get(item.name)?.[5] || shortName(name) }),
    );
  }
  return look;
}

/** A place in SHADES. A bundle is the paler the more of it is idle. */
function shadeOf(item: Item, pixels: number, isSearched: boolean): number {
  if (isSearched && item.lane !== ITERATION_LANE) return item.isLit ? 3 : DIMMED;
  const density = item.count === 1 || pixels < 1 ? 1 : item.sum / (item.end - item.start);
  return density > 0.67 ? 3 : density > 0.33 ? 2 : 1;
}

export class Painter {
  private readonly ratio = devicePixelRatio;
  private readonly style: CSSStyleDeclaration;
  private readonly thin: ThinBars;

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly scene: Scene,
  ) {
    this.style = getComputedStyle(pen.canvas);
    this.thin = new ThinBars(Math.max(1, this.pixel(scene.width)), scene.height);
  }

  paint() {
    const { pen, scene } = this;
    const [width, height] = [scene.width, scene.height].map((n) =>
      Math.round(n * devicePixelRatio),
    );
    if (!width || !height) return;
    if (pen.canvas.width !== width || pen.canvas.height !== height)
      Object.assign(pen.canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.font = `11px ${this.style.fontFamily}`;
    pen.textBaseline = "middle";
    this.box("surface", 0, 0, scene.width, scene.height);
    const step = Math.max(1, roundStep((lengthOf(scene.view) * 130) / scene.width));
    const ticks = ticksBetween(scene.view.from, scene.view.to, step);
    for (const tick of ticks) this.box("grid", Math.round(xOf(scene, tick)), 0, 1, scene.height);
    scene.visible.forEach((track) => this.track(track));
    const pauses = bundled(scene.trace.pauses.meeting(scene.view), this.pixelTime());
    pauses.forEach((pause) => this.pause(pause));
    this.thin.draw(pen, BAR_HEIGHT);
    this.selection();
    this.box("raised", 0, 0, scene.width, RULER_HEIGHT);
    this.box("line", 0, RULER_HEIGHT - 1, scene.width, 1);
    for (const tick of ticks) {
      const x = Math.round(xOf(scene, tick));
      this.box("line", x, 6, 1, RULER_HEIGHT - 6);
      this.use("muted");
      pen.fillText(instant(tick, step), x + 5, RULER_HEIGHT / 2);
    }
    this.mark();
  }

  private use(color: string) {
    this.pen.fillStyle = this.pen.strokeStyle = this.style.getPropertyValue(`--${color}`);
  }

  private box(color: string, x: number, y: number, width: number, height: number) {
    this.use(color);
    this.pen.fillRect(x, y, width, height);
  }

  /** Kept near the canvas, since at a deep zoom an edge can be billions of pixels away. */
  private x(ns: number): number {
    return Math.max(-4, Math.min(this.scene.width + 4, xOf(this.scene, ns)));
  }

  private pixelTime(): number {
    return lengthOf(this.scene.view) / this.scene.width;
  }

  private pause({ start, end, sum }: Item) {
    const { pen, scene } = this;
    const x = this.x(start);
    const width = Math.max(1, this.x(end) - x);
    pen.globalAlpha = 0.22;
    this.box("muted", x, 0, width, scene.height);
    pen.globalAlpha = 1;
    const text = [`Recording paused for ${duration(sum)}`, "Paused"].find(
      (each) => pen.measureText(each).width + 8 < width,
    );
    if (!text) return;
    this.use("text");
    const left = x + (width - pen.measureText(text).width) / 2;
    pen.fillText(text, left, RULER_HEIGHT + LEVEL_HEIGHT / 2 + PADDING);
  }

  private track(track: Track) {
    const { scene } = this;
    const y = yOf(scene, track.top);
    if (track.look === "heading") return this.box("raised", 0, y, scene.width, track.height);
    this.box("grid", 0, y + track.height - 1, scene.width, 1);
    const loaded = scene.cache.get(track.id);
    // What has not come yet must not look idle.
    const left = loaded ? this.x(loaded.span.from) : scene.width;
    const right = loaded ? this.x(loaded.span.to) : scene.width;
    this.box("waiting", 0, y, Math.max(0, left), track.height);
    this.box("waiting", right, y, Math.max(0, scene.width - right), track.height);
    const { from, to } = scene.view;
    const items = loaded?.items.filter((item) => item.end >= from && item.start <= to) ?? [];
    const hasSamples = isSample(scene.trace.layout.lanes[track.row.lanes[0] ?? -1]);
    const bars = hasSamples ? runsOf(items, this.pixelTime()) : items;
    if (hasErrors(scene.trace, track)) this.errors(items, y + PADDING);
    else if (track.look === "events") this.events(track, bars, y + PADDING);
    else if (track.look === "band") this.band(items, y + PADDING);
    else this.curve(track, items, y + PADDING);
    this.pen.globalAlpha = 1;
  }

  private events(track: Track, items: Item[], top: number) {
    const { pen, scene, ratio } = this;
    const yOfItem = (item: Item) => top + (track.levelOf.get(item.lane) ?? 0) * LEVEL_HEIGHT + 1;
    const isSearched = Boolean(scene.cache.get(track.id)?.search);
    items.forEach((item, i) => {
      const x = this.x(item.start);
      const length = this.x(item.end) - x;
      const y = yOfItem(item);
      const look = lookOf(scene.trace, item);
      const shade = shadeOf(item, length, isSearched);
      const lane = scene.trace.layout.lanes[item.lane];
      const waits = lane?.kind === "waiting";
      const opacity = (SHADES[shade] ?? 1) * (waits ? WAITING : 1);
      const left = this.pixel(x);
      if (length <= THIN)
        return this.thin.add(
          left,
          this.pixel(x + Math.max(THINNEST, length)),
          y,
          look.fill,
          opacity,
        );
      pen.globalAlpha = opacity;
      pen.fillStyle = look.fill;
      pen.fillRect(left / ratio, y, (this.pixel(x + length - 1) - left) / ratio, BAR_HEIGHT);
      // Where events of several rows lie on one another, the labels would too.
      const next = items[i + 1];
      const room = next && yOfItem(next) === y ? Math.min(length, this.x(next.start) - x) : length;
      if (room < LABELLED || (item.count > 1 && !isSample(lane)) || shade === DIMMED) return;
      pen.globalAlpha = 1;
      if (waits || opacity < 1) this.use("text");
      else pen.fillStyle = look.ink;
      pen.fillText(
        this.fitted(look.label, room - 10),
        Math.max(0, x) + 4,
        y + BAR_HEIGHT / 2 + 0.5,
      );
    });
  }

  /** A flag at each launch, with a line down through the rows. The last may be labelled on its left. */
  private errors(items: Item[], top: number) {
    const { pen, scene } = this;
    let taken = 0;
    items.forEach((item, i) => {
      const [x, next] = [this.x(item.start), items[i + 1]];
      pen.globalAlpha = item.isLit === false ? 0.28 : 1;
      this.box("bad", x - 0.5, top, 1, scene.height);
      pen.fill(new Path2D(`M${x - 5} ${top + 2}h10l-5 ${BAR_HEIGHT - 2}z`));
      const [left, right] = [x - taken - 16, (next ? this.x(next.start) : scene.width) - x - 16];
      const others = item.count > 1 ? ` (${item.count} close together)` : "";
      const whole = scene.trace.name(item.name) + others;
      const isOnLeft = left > right && pen.measureText(whole).width > right;
      const text = this.fitted(whole, Math.max(0, isOnLeft ? left : right));
      const { width } = pen.measureText(text);
      pen.fillText(text, isOnLeft ? x - 8 - width : x + 8, top + BAR_HEIGHT / 2 + 1.5);
      taken = isOnLeft ? x : x + 8 + width;
    });
  }

  /** Bars lie on whole pixels of the screen, which is sharper and faster. */
  private pixel(x: number): number {
    return Math.round(x * this.ratio);
  }

  private fitted(text: string, room: number): string {
    const letters = [...text.slice(0, Math.ceil(room / 2))];
    for (let count = letters.length; count > 0;) {
      const start = letters.slice(0, count).join("");
      const shown = start === text ? text : `${start}…`;
      const width = this.pen.measureText(shown).width;
      if (width <= room) return shown;
      count = Math.min(count - 1, Math.floor((count * room) / width));
    }
    return "";
  }

  private band(items: Item[], top: number) {
    for (const item of items.filter((each) => each.high > 0)) {
      const x = this.x(item.start);
      // Where readings are too close to tell apart, the height is the share of them that hold.
      const height = Math.max(2, BAR_HEIGHT * Math.min(1, item.sum / item.high / item.count));
      const width = Math.max(THINNEST, this.x(item.end) - x + 0.5);
      this.box("bad", x, top + 1 + BAR_HEIGHT - height, width, height);
    }
  }

  private curve(track: Track, items: Item[], top: number) {
    const { pen } = this;
    const lane = this.scene.trace.layout.lanes[track.row.lanes[0] ?? -1];
    const unit = lane?.unit ?? "";
    const highest = Math.max(lane?.high ?? 0, unit === "%" ? 100 : 0);
    const height = track.height - 2 * PADDING - 2;
    const yAt = (value: number) => top + 1 + height * (1 - Math.max(0, value) / (highest || 1));
    this.use("accent");
    for (const item of items) {
      const x = this.x(item.start);
      const width = Math.max(1, this.x(item.end) - x);
      const mean = yAt(item.sum / item.count);
      pen.globalAlpha = 0.22;
      pen.fillRect(x, mean, width, yAt(0) - mean);
      pen.globalAlpha = 1;
      pen.fillRect(x, yAt(item.high) - 0.75, width, yAt(item.low) - yAt(item.high) + 1.5);
    }
    const scale = `top: ${withUnit(highest, unit)}`;
    pen.globalAlpha = 0.85;
    this.box("surface", 0, top + 2, pen.measureText(scale).width + 8, 13);
    this.use("muted");
    pen.globalAlpha = 1;
    pen.fillText(scale, 4, top + 9);
  }

  private selection() {
    const { pen, scene } = this;
    if (!scene.selected) return;
    const own = scene.selected.item;
    this.use("text");
    pen.lineWidth = 1.5;
    const outline = (item: Item) => {
      const top = topOfLane(scene.tracks, item.lane);
      if (top === undefined) return undefined;
      const [x, y] = [this.x(item.start), yOf(scene, top)];
      pen.strokeRect(x - 1, y, Math.max(THINNEST, this.x(item.end) - x) + 1, LEVEL_HEIGHT);
      return { x: Math.max(-1e5, Math.min(1e5, xOf(scene, item.start))), y };
    };
    const here = outline(own);
    const isCall = scene.trace.layout.lanes[own.lane]?.kind === "api";
    // A graph's work is all outlined, and has an arrow to the first of it in each lane.
    const reached = new Set<number>();
    for (const link of scene.selected.links) {
      const isFirst = !reached.has(link.lane);
      reached.add(link.lane);
      if (!isFirst && (link.end < scene.view.from || link.start > scene.view.to)) continue;
      const there = outline(link);
      if (here && there && isFirst) this.arrow(isCall ? here : there, isCall ? there : here);
    }
    // Each rank's wait ends where the last one arrives.
    const { waits } = scene.selected;
    const ends = waits.flatMap((wait) => outline(wait)?.y ?? []);
    const [x, top] = [this.x(waits.at(-1)?.start ?? 0), lowestOf(ends)];
    if (ends.length > 1) pen.fillRect(x - 0.75, top, 1.5, highestOf(ends) + LEVEL_HEIGHT - top);
  }

  private arrow(from: { x: number; y: number }, to: { x: number; y: number }) {
    const { pen } = this;
    const start = from.y + LEVEL_HEIGHT;
    const middle = (start + to.y) / 2;
    pen.beginPath();
    pen.moveTo(from.x, start);
    pen.bezierCurveTo(from.x, middle, to.x, middle, to.x, to.y - 6);
    pen.stroke();
    pen.fill(new Path2D(`M${to.x} ${to.y}l-4 -8h8z`));
  }

  private mark() {
    const { pen, scene } = this;
    if (!scene.mark) return;
    const [left, right] = [this.x(scene.mark.from), this.x(scene.mark.to)];
    pen.globalAlpha = 0.1;
    this.box("accent", left, 0, right - left, scene.height);
    pen.globalAlpha = 1;
    for (const x of [left, right]) pen.fillRect(x - 0.5, 0, 1, scene.height);
    if (right < 0 || left > scene.width) return;
    const text = duration(lengthOf(scene.mark));
    const width = pen.measureText(text).width + 12;
    const x = Math.max(0, Math.min(scene.width - width, (left + right - width) / 2));
    pen.fillRect(x, 4, width, RULER_HEIGHT - 8);
    this.use("surface");
    pen.fillText(text, x + 6, RULER_HEIGHT / 2);
  }
}

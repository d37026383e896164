import type { Swatch } from "../colors";
import { LEVEL_HEIGHT } from "./tracks";

const channels = new Map<Swatch["fill"], number>();
let scratch: CanvasRenderingContext2D | null | undefined;
let strips: ImageData | undefined;

/**
 * A dense picture has thousands of thin bars, and a call to the canvas costs more than the pixels
 * of one. So each level's bars are set in a strip one pixel high, which is then stretched.
 */
export class ThinBars {
  private readonly tops = new Map<number, number>();
  private readonly image: ImageData;

  /** The width is in the screen's pixels, and the height in CSS pixels. */
  constructor(width: number, height: number) {
    const levels = Math.ceil(height / LEVEL_HEIGHT) + 1;
    if (strips?.width !== width || strips.height !== levels) strips = new ImageData(width, levels);
    else strips.data.fill(0);
    this.image = strips;
  }

  /** Where two meet, the more opaque shows. */
  add(left: number, right: number, top: number, fill: Swatch["fill"], opacity: number) {
    const { data, width, height } = this.image;
    const level = Math.floor(top / LEVEL_HEIGHT) + 1;
    if (level < 0 || level >= height) return;
    this.tops.set(level, top);
    let rgb = channels.get(fill);
    if (rgb === undefined) channels.set(fill, (rgb = parseInt(fill.slice(1), 16)));
    const alpha = Math.round(255 * opacity);
    const end = 4 * (level * width + Math.min(right, width));
    for (let at = 4 * (level * width + Math.max(left, 0)); at < end; at += 4) {
      if ((data[at + 3] ?? 0) > alpha) continue;
      data[at] = rgb >> 16;
      data[at + 1] = (rgb >> 8) & 255;
      data[at + 2] = rgb & 255;
      data[at + 3] = alpha;
    }
  }

  draw(pen: CanvasRenderingContext2D, barHeight: number) {
    const { width, height } = this.image;
    scratch ??= document.createElement("canvas").getContext("2d");
    if (!scratch) return;
    const { canvas } = scratch;
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    scratch.putImageData(this.image, 0, 0);
    pen.imageSmoothingEnabled = false;
    for (const [level, top] of this.tops)
      pen.drawImage(canvas, 0, level, width, 1, 0, top, width / devicePixelRatio, barHeight);
  }
}

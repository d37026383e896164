export interface Swatch {
  fill: string;
  ink: string;
}

const dark = (fill: string): Swatch => ({ fill, ink: "#fff" });
const light = (fill: string): Swatch => ({ fill, ink: "#101318" });

// Okabe and Ito's colours, which the common kinds of colour blindness tell apart. Their yellow is
// darkened, and their black is grey, so that a thin line of each shows on both backgrounds.
export const BLUE = dark("#0072b2");
export const ORANGE = light("#e69f00");
export const GREEN = dark("#009e73");
export const PINK = light("#cc79a7");
export const GREY = light("#98a2b3");
const HUES = [BLUE, ORANGE, GREEN, PINK, GREY, light("#56b4e9"), dark("#d55e00"), light("#cfc22b")];

/** For the parts of one chart, beside grey for the rest. */
export const SERIES = HUES.filter((each) => each !== GREY);

function tinted({ fill }: Swatch): Swatch {
  const lighter = (pair: string) => Math.round(0.6 * parseInt(pair, 16) + 102).toString(16);
  return light(fill.replace(/\w\w/g, lighter));
}

const PALETTE = [...HUES, ...HUES.map(tinted)];

/** The same for a name in every trace and on every page. */
export function swatchOf(name: string): Swatch {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  return PALETTE[(hash >>> 13) % PALETTE.length] ?? GREY;
}

import { itemsIn } from "./items";
import type { EventDetails, Frame, IntervalStatistics } from "./protocol";
import { type Parameters, routeOf, type Source } from "./source";
import { byId, withStack } from "./stacks";

async function ask<Answer>(route: string, parameters?: Parameters): Promise<Answer> {
  const response = await fetch(routeOf(route, parameters)).catch(() => {
    throw new Error("igt view does not answer. Start it again, and open the URL that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as Answer;
}

interface FlatDetails extends Pick<EventDetails, "correlation" | "fields"> {
  item: number[];
  links: number[];
  frames: Frame[];
}

export const server: Source = {
  isFile: false,
  ask,
  events: async (doc) => ({
    grain: 0,
    async items(rows, span, grain) {
      const lists = await ask<number[][]>("items", { doc, rows: rows.join(), ...span, grain });
      return lists.map(itemsIn);
    },
    async event(place) {
      const found = await ask<FlatDetails | null>("event", { doc, ...place });
      const [item] = itemsIn(found?.item ?? []);
      if (!found || !item) return null;
      const { correlation, fields, frames, links } = found;
      return { item, correlation, links: itemsIn(links), ...withStack(fields, byId(frames)) };
    },
    async find(text, from, back) {
      return itemsIn(await ask<number[]>("find", { doc, text, ...from, back: Number(back) }))[0];
    },
    rank: (text, of) => ask<number>("rank", { doc, text, ...of }),
    interval: (span) => ask<IntervalStatistics>("interval", { doc, ...span }),
  }),
};

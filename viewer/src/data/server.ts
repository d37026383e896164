import { itemsIn } from "./items";
import type { EventDetails, IntervalStatistics } from "./protocol";
import { type Parameters, routeOf, type Source } from "./source";

async function ask<Answer>(route: string, parameters?: Parameters): Promise<Answer> {
  const response = await fetch(routeOf(route, parameters)).catch(() => {
    throw new Error("igt view does not answer. Start it again, and open the URL that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as Answer;
}

type FlatDetails = Omit<EventDetails, "item" | "links"> & { item: number[]; links: number[] };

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
      return found && item ? { ...found, item, links: itemsIn(found.links) } : null;
    },
    async find(text, from, back) {
      return itemsIn(await ask<number[]>("find", { doc, text, ...from, back: Number(back) }))[0];
    },
    interval: (span) => ask<IntervalStatistics>("interval", { doc, ...span }),
  }),
};

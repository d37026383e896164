import { itemsIn } from "./items";
import type {
  EventDetails,
  Frame,
  IntervalStatistics,
  Item,
  ListedName,
  Matches,
} from "./protocol";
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
  waits: number[];
  frames: Frame[];
}

export const server: Source = {
  isFile: false,
  ask,
  async events(doc, layout, names) {
    const load = (ids: number[]) =>
      names.load(ids, (ids) => ask<ListedName[]>("names", { doc, ids }));
    const named = (items: Item[]) =>
      load(
        items.filter(({ lane }) => layout.lanes[lane]?.kind !== "curve").map(({ name }) => name),
      );
    return {
      grain: 0,
      async items(rows, span, grain, text) {
        const asked = { doc, rows: rows.join(), ...span, grain, ...(text && { text }) };
        const lists = (await ask<{ items: number[]; lit: string }[]>("items", asked)).map(
          (list) => {
            const items = itemsIn(list.items);
            if (text) items.forEach((item, i) => (item.isLit = list.lit[i] === "1"));
            return items;
          },
        );
        await named(lists.flat());
        return lists;
      },
      async event(place) {
        const found = await ask<FlatDetails | null>("event", { doc, ...place });
        const [item] = itemsIn(found?.item ?? []);
        if (!found || !item) return null;
        const { correlation, fields, frames } = found;
        const [links, waits] = [itemsIn(found.links), itemsIn(found.waits)];
        await named([item, ...links, ...waits]);
        return { item, correlation, links, waits, ...withStack(fields, byId(frames)) };
      },
      matches: (text) => ask<Matches>("matches", { doc, text }),
      async find(text, from, back) {
        return itemsIn(await ask<number[]>("find", { doc, text, ...from, back: Number(back) }))[0];
      },
      rank: (text, of) => ask<number>("rank", { doc, text, ...of }),
      async interval(span) {
        const found = await ask<IntervalStatistics>("interval", { doc, ...span });
        const all = [...found.names, ...found.rest, ...found.host, ...found.calls_at_edges];
        await load([
          ...all.map(({ name }) => name),
          ...found.gaps.flatMap(({ next }) => next ?? []),
        ]);
        return found;
      },
    };
  },
};

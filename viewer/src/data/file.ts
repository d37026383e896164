import { LocalEvents } from "./local_events";
import type { EmbeddedEvents } from "./protocol";
import { type Parameters, routeOf, type Source } from "./source";

async function unpack(text: string): Promise<unknown> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

const damaged = () => new Error("This file is cut short or damaged. Write it again.");

/** Null where the page holds no answers, and so has a server. */
export function fileSource(): Source | null {
  const parts = document.querySelectorAll<HTMLElement>("script[data-route]");
  if (parts.length === 0 && location.protocol !== "file:") return null;
  const byRoute = new Map([...parts].map((part) => [part.dataset.route, part]));
  async function ask<Answer>(route: string, parameters?: Parameters): Promise<Answer | null> {
    const part = byRoute.get(routeOf(route, parameters));
    if (!part && ["kernel", "diff", "iterations", "gaps"].includes(route)) return null;
    return (await unpack(part?.textContent ?? "").catch(() => Promise.reject(damaged()))) as Answer;
  }
  return {
    isFile: true,
    ask,
    async events(doc, layout) {
      const events = await ask<EmbeddedEvents>("events", { doc });
      if (!events) throw damaged();
      return new LocalEvents(layout, events);
    },
  };
}

import type { ListedName } from "./protocol";

// So many ids fit in a request.
const ASKED_AT_ONCE = 4000;

/** The names of a trace's events, as far as they have been needed. */
export class Names {
  private readonly known = new Map<number, ListedName>();

  constructor(first: ListedName[]) {
    this.add(first);
  }

  get(id: number): ListedName | undefined {
    return this.known.get(id);
  }

  async load(ids: Iterable<number>, ask: (ids: string) => Promise<ListedName[]>) {
    const missing = [...new Set(ids)].filter((id) => !this.known.has(id));
    const asked: Promise<ListedName[]>[] = [];
    while (missing.length > 0) asked.push(ask(missing.splice(0, ASKED_AT_ONCE).join()));
    for (const names of await Promise.all(asked)) this.add(names);
  }

  private add(names: ListedName[]) {
    for (const each of names) this.known.set(each[0], each);
  }
}

// Times the pages of two running servers in turns, and prints the samples as JSON.
// Usage: vite-node bench/measure.ts BROWSER RUNS SMALL_URL LARGE_URL. bench/viewing.py runs it.
import { readFileSync } from "node:fs";
import { type Browser, type CDPSession, chromium, type Page } from "playwright-core";
import type { Layout } from "../src/data/protocol";

const [executablePath, runs, ...urls] = process.argv.slice(2);
const MOVES_IN_A_TURN = 15;
const NARROWEST_NS = 1000;

/** From the start of navigation until what the selector names is there and painted. */
async function firstPicture(browser: Browser, url: string, selector: string): Promise<number> {
  const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
  await page.goto(url, { waitUntil: "commit" });
  const found = await page.waitForFunction(
    (wanted) => document.querySelector(wanted) && performance.now(),
    selector,
  );
  const time = Number(await found.jsonValue());
  await page.close();
  return time;
}

/** Until every row has been fetched and drawn. Reading a pixel back forces the drawing. */
function timeOfMove(page: Page, hash: string): Promise<number> {
  return page.evaluate(async (wanted) => {
    const start = performance.now();
    const timeline = document.querySelector(".timeline");
    await new Promise((resume) => {
      addEventListener("hashchange", () => queueMicrotask(() => resume(0)), { once: true });
      location.hash = wanted;
    });
    while (timeline?.ariaBusy === "true") {
      await new Promise((resume) => {
        const observer = new MutationObserver(() => resume(observer.disconnect()));
        observer.observe(timeline, { attributes: true });
      });
    }
    document.querySelector("canvas")?.getContext("2d")?.getImageData(0, 0, 1, 1);
    return performance.now() - start;
  }, hash);
}

interface Internals {
  _connection: {
    toImpl(page: Page): { delegate: { _mainFrameSession: { _client: Pick<CDPSession, "send"> } } };
  };
}

/**
 * Playwright has the browser keep a copy of every response, which a user's browser does not. It has
 * no public way to turn that off.
 */
async function stopKeepingResponses(page: Page) {
  const { delegate } = (page as unknown as Internals)._connection.toImpl(page);
  await delegate._mainFrameSession._client.send("Network.disable");
}

async function memoryOf(browser: Browser): Promise<number> {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const kilobytes = processInfo.map(({ id }) =>
    Number(/^Pss: +(\d+)/m.exec(readFileSync(`/proc/${id}/smaps_rollup`, "utf8"))?.[1]),
  );
  return 1024 * kilobytes.reduce((a, b) => a + b);
}

/** Each has a browser of its own. */
async function contestantAt(url: string) {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  const browser = await chromium.launch({ executablePath, args });
  const layout = (await (await fetch(`${url}layout?doc=0`)).json()) as Layout;
  const end = Math.max(...layout.lanes.map((lane) => lane.end));
  const none = (): number[] => [];
  const samples = { overview: none(), timeline: none(), moves: none() };
  return { url, browser, end, result: { events: layout.events, memory: 0, ...samples } };
}

const contestants = await Promise.all(urls.map(contestantAt));
const inTurns = (run: number) => (run % 2 === 0 ? contestants : [...contestants].reverse());
const DRAWN = ".timeline[aria-busy=false]";
for (let run = 0; run < Number(runs); run++) {
  for (const { url, browser, result } of inTurns(run)) {
    result.overview.push(await firstPicture(browser, url, "[aria-label=Kernels] td"));
    result.timeline.push(await firstPicture(browser, `${url}#page=timeline`, DRAWN));
  }
}

const pages = new Map<Browser, Page>();
for (const { url, browser } of contestants) {
  const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
  await page.goto(`${url}#page=timeline`);
  await page.waitForSelector(DRAWN);
  await stopKeepingResponses(page);
  pages.set(browser, page);
}
for (let run = 0; run < Number(runs); run++) {
  for (const { browser, end, result } of inTurns(run)) {
    const page = pages.get(browser);
    // Jumps spread evenly over the trace and over the logarithm of the zoom, so none is cached.
    for (let move = run * MOVES_IN_A_TURN; page && move < (run + 1) * MOVES_IN_A_TURN; move++) {
      const length = NARROWEST_NS * (end / NARROWEST_NS) ** ((move * 0.618034) % 1);
      const from = (end - length) * ((move * 0.414214) % 1);
      result.moves.push(await timeOfMove(page, `page=timeline&view=${from}_${from + length}`));
    }
    result.memory = Math.max(result.memory, await memoryOf(browser));
  }
}
await Promise.all(contestants.map(({ browser }) => browser.close()));
console.log(JSON.stringify(contestants.map(({ result }) => result)));

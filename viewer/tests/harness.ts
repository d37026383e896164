// Runs the real igt, and a real browser: the one that IGT_TEST_BROWSER names, or Chromium on PATH.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type Browser, chromium, firefox, type Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = resolve(ROOT, process.env.IGT_TEST_BUILD ?? "build");
export const stored = (name: string) => join(ROOT, "tests", "data", name);

const IGT = join(BUILD, "bin", "igt");
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];

/** Call it once in a file. Any error in a page, or request to elsewhere, fails the test. */
export function useIgt() {
  const folder = mkdtempSync(join(tmpdir(), "igt-viewer-"));
  const options = {
    cwd: folder,
    env: { ...process.env, XDG_CONFIG_HOME: folder, XDG_CACHE_HOME: folder },
  };
  const servers: ChildProcess[] = [];
  let faults: string[] = [];
  let browser: Browser;

  beforeAll(async () => {
    const found = execFileSync("sh", [
      "-c",
      "command -v chromium || command -v google-chrome || :",
    ]);
    const executablePath = process.env.IGT_TEST_BROWSER ?? String(found).trim();
    browser = executablePath.includes("firefox")
      ? await firefox.launch({ executablePath, channel: "moz-firefox" })
      : await chromium.launch({ executablePath, args: QUIET });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    servers.splice(0).forEach((server) => server.kill());
    const seen = faults;
    faults = [];
    expect(seen).toEqual([]);
  });
  afterAll(async () => {
    await browser.close();
    rmSync(folder, { recursive: true });
  });

  const run = (...words: string[]) =>
    String(execFileSync(IGT, words, { ...options, stdio: "pipe", maxBuffer: 1 << 28 }));

  async function serve(...words: string[]) {
    const server = spawn(IGT, ["view", "--no-open", ...words], options);
    servers.push(server);
    let errors = "";
    server.stderr.on("data", (text) => (errors += String(text)));
    const lines = createInterface(server.stdout);
    const [url] = await Promise.race([once(lines, "line"), once(server, "close")]);
    if (typeof url !== "string") throw new Error(`igt view ended: ${errors}`);
    return { url: String(url), server };
  }

  async function open(url: string, colorScheme: "light" | "dark" = "light") {
    const context = await browser.newContext({
      viewport: { width: 1400, height: 900 },
      colorScheme,
    });
    const page = await context.newPage();
    page.setDefaultTimeout(Number(process.env.IGT_TEST_PATIENCE ?? 60) * 1000);
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on(
      "console",
      (line) => line.text().includes("Security Policy") && faults.push(line.text()),
    );
    page.on("request", (request) => {
      if (!request.url().startsWith(url.split("#")[0])) faults.push(`asked for ${request.url()}`);
    });
    await page.goto(url);
    return page;
  }

  const fileUrl = (name: string) => pathToFileURL(join(folder, name)).href;

  /** The URL of the traces' page, from igt view or in one file. */
  async function show(way: string, ...traces: string[]) {
    if (way === "served") return (await serve(...traces)).url;
    run("report", "-o", "page.html", ...traces);
    return fileUrl("page.html");
  }

  const report = (...words: string[]) => JSON.parse(run("report", "--format=json", ...words));
  return { folder, run, report, serve, open, show, fileUrl };
}

export const WAYS = ["served", "one file"];

/** Until nothing is loading, and that has been painted. */
export async function settled(page: Page) {
  const frames = () =>
    page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  do {
    await page.locator("main > *").first().waitFor();
    await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
    await frames();
  } while ((await page.locator("[aria-busy=true]").count()) > 0);
}

export const textsOf = (page: Page, selector: string) => page.locator(selector).allTextContents();
export const eventually = <T>(get: () => Promise<T>) => expect.poll(get, { timeout: 30_000 });

/** Numbers in the URL, like those of "view". */
export const inUrl = (page: Page, key: string) =>
  new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key)?.split("_").map(Number);

/** Where a row with that label crosses a share of the timeline's width. */
export async function pointIn(page: Page, label: string | RegExp, share: number) {
  const row = await page.locator(".label").filter({ hasText: label }).first().boundingBox();
  const canvas = await page.locator("canvas").first().boundingBox();
  if (!row || !canvas) throw new Error(`no row is called ${label}`);
  return [canvas.x + share * canvas.width, row.y + 11] as const;
}

/** The columns of pixels in that row that have a colour, as greys do not. */
export async function colouredIn(
  page: Page,
  label: string | RegExp,
  least = 20,
): Promise<number[]> {
  const [, y] = await pointIn(page, label, 0);
  return page
    .locator("canvas")
    .first()
    .evaluate(
      (canvas: HTMLCanvasElement, [top, bound]) => {
        const line = Math.round(top - canvas.getBoundingClientRect().top);
        const data = canvas.getContext("2d")?.getImageData(0, line, canvas.width, 1).data ?? [];
        const spread = (x: number) => {
          const [red, green, blue] = data.slice(4 * x, 4 * x + 3);
          return Math.max(red, green, blue) - Math.min(red, green, blue);
        };
        return Array.from({ length: canvas.width }, (_, x) => x).filter((x) => spread(x) > bound);
      },
      [y, least],
    );
}

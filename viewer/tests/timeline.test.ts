// The timeline's behaviour, on made-up traces whose answers are known.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import * as h from "./harness";

const igt = h.useIgt();
const HOUR_US = 3.6e9;
const HOSTILE = `</script><img src=x onerror="document.title='hacked'">`;
const LONG = `void 训练::前向<${"std::pair<float, int>, ".repeat(20)}char>(float*)`;

const kernel = (name: string, ts: number, dur: number, stream = 1) => ({
  ...{ ph: "X", cat: "kernel", name, pid: 0, tid: stream, ts, dur },
  args: { device: 0, stream },
});

function save(events: object[]) {
  writeFileSync(join(igt.folder, "made.json"), JSON.stringify({ traceEvents: events }));
  return "made.json";
}

async function timelineOf(way: string, trace: string) {
  const page = await igt.open(`${await igt.show(way, trace)}#page=timeline`);
  await h.settled(page);
  return page;
}

async function viewAfter(page: Page, act: () => Promise<unknown>) {
  const before = page.url();
  await act();
  await h.eventually(async () => page.url()).not.toBe(before);
  await page.waitForTimeout(300);
  const [from, to] = h.inUrl(page, "view") ?? [];
  return { from, length: to - from };
}

function bigTrace(launches: number) {
  const path = join(igt.folder, "big.igt");
  execFileSync(join(h.BUILD, "bench", "make_trace"), [String(launches), path], { stdio: "ignore" });
  return path;
}

describe.each(h.WAYS)("%s", (way) => {
  test("a microsecond in an idle hour is seen, and zoomed into", async () => {
    const ends = [kernel("first", 0, 1, 2), kernel("last", HOUR_US, 1, 2)];
    const page = await timelineOf(way, save([...ends, kernel("lone", HOUR_US / 2, 1)]));
    expect((await h.colouredIn(page, "Stream 1")).length).toBeGreaterThan(0);
    await page.mouse.click(...(await h.pointIn(page, "Stream 1", 0.5)));
    await page.getByRole("heading", { name: "lone" }).waitFor();
    expect((await viewAfter(page, () => page.keyboard.press("f"))).length).toBe(1300);
    await h.settled(page);
    expect((await h.colouredIn(page, "Stream 1")).length).toBeGreaterThan(800);
    for (let i = 0; i < 15; i++) await page.keyboard.press("w");
    await page.getByText("10 ns shown").waitFor();
  });

  test("a search lights a merged bar whose longest event is no match", async () => {
    const events = Array.from({ length: 4000 }, (_, i) =>
      kernel(i === 1000 ? "needle" : "hay", 4 * i, i === 1000 ? 1 : 3),
    );
    const page = await timelineOf(way, save(events));
    await page.getByLabel("Search").fill("needle");
    await page.getByText("1 match").waitFor();
    await h.settled(page);
    const lit = await h.colouredIn(page, "Stream 1", 80);
    const width = await page.locator("canvas").evaluate((canvas) => canvas.clientWidth);
    expect([lit.length > 0, lit.length < 8]).toEqual([true, true]);
    expect(lit[0] / width).toBeCloseTo(0.26, 1);
  });

  test("names stay text, and are whole on hover", async () => {
    const page = await timelineOf(way, save([kernel(HOSTILE, 0, 50), kernel(LONG, 50, 50)]));
    for (const [share, name] of [
      [0.25, HOSTILE],
      [0.75, LONG],
    ] as const) {
      await page.mouse.click(...(await h.pointIn(page, "Compute", share)));
      await h.eventually(() => page.locator("[role=tooltip] b").textContent()).toBe(name);
      await page.getByRole("heading", { name }).waitFor();
    }
    for (const name of ["Overview", "Kernels"]) {
      await page.locator("nav").getByText(name).click();
      await h.settled(page);
      expect(await page.locator("main").textContent()).toContain(HOSTILE);
      expect([await page.locator("img").count(), await page.title()]).toEqual([
        0,
        "made.json · igt",
      ]);
    }
  });

  test("search steps through the matches in order, both ways and around", async () => {
    const events = [30, 10, 20].map((ts, i) => kernel(`Wanted ${ts}`, ts, 1, i));
    const page = await timelineOf(way, save([...events, kernel("other", 15, 1)]));
    await page.keyboard.press("/");
    await page.keyboard.type("wanted");
    await page.getByText("3 matches").waitFor();
    for (const [key, ts] of [
      ["Enter", 10],
      ["Enter", 20],
      ["Enter", 30],
      ["Enter", 10],
      ["Shift+Enter", 30],
      ["Shift+Enter", 20],
    ] as const) {
      await page.keyboard.press(key);
      await page.getByRole("heading", { name: `Wanted ${ts}` }).waitFor();
    }
  });
});

test("the server and the file agree on a marked interval", async () => {
  const trace = bigTrace(6000);
  const texts = [];
  for (const way of h.WAYS) {
    const page = await igt.open(
      `${await igt.show(way, trace)}#page=timeline&mark=20000000_20200000`,
    );
    await h.settled(page);
    await page.getByRole("button", { name: /^Show more/ }).click();
    await h.settled(page);
    texts.push((await h.textsOf(page, ".panel :is(tr, .figures, h3)")).sort());
  }
  expect(texts[0].length).toBeGreaterThan(20);
  expect(texts[1]).toEqual(texts[0]);
});

test("mouse, trackpad and keys move the view, and the ruler marks", async () => {
  const page = await timelineOf("served", save([kernel("a", 0, 400), kernel("b", 600, 400, 2)]));
  const [x, y] = await h.pointIn(page, "Compute", 0.5);
  await page.mouse.move(x, y);
  const zoomed = await viewAfter(page, () => page.mouse.wheel(0, -200));
  expect(zoomed.length).toBeLessThan(700_000);
  expect(Math.abs(zoomed.from + zoomed.length / 2 - 500_000)).toBeLessThan(2000);
  const scrolled = await viewAfter(page, () => page.mouse.wheel(100, 0));
  expect(scrolled.from).toBeGreaterThan(zoomed.from);
  const dragged = await viewAfter(page, async () => {
    await page.mouse.down();
    await page.mouse.move(x + 100, y);
    await page.mouse.up();
  });
  expect(dragged.from).toBeCloseTo(zoomed.from, -1);
  expect((await viewAfter(page, () => page.keyboard.press("a"))).from).toBeLessThan(dragged.from);

  await page.keyboard.press("0");
  const top = ((await page.locator("canvas").boundingBox())?.y ?? 0) + 10;
  await page.mouse.move(x - 300, top);
  await page.mouse.down();
  await page.mouse.move(x + 300, top);
  await page.mouse.up();
  await h.eventually(() => page.locator(".panel").textContent()).toMatch(/Idle200 µs/);
});

test("a folded row shows its children", async () => {
  const page = await timelineOf("served", save([kernel("a", 0, 400), kernel("b", 600, 400, 2)]));
  const compute = await h.colouredIn(page, "Compute");
  expect(await h.colouredIn(page, /^GPU/)).toEqual([]);
  await page.getByRole("button", { name: /GPU/ }).click();
  await h.settled(page);
  expect(await h.textsOf(page, ".label")).toHaveLength(1);
  expect((await h.colouredIn(page, /^GPU/)).length / compute.length).toBeCloseTo(1, 1);
});

test("dragging goes on while the server is stopped, and its end is reported", async () => {
  const { url, server } = await igt.serve(save([kernel("a", 0, 400), kernel("b", 600, 400)]));
  const page = await igt.open(`${url}#page=timeline`);
  await h.settled(page);
  const [start] = await h.colouredIn(page, "Compute");
  server.kill("SIGSTOP");
  const [x, y] = await h.pointIn(page, "Compute", 0.1);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 500, y);
  await h.eventually(async () => (await h.colouredIn(page, "Compute"))[0]).toBe(start + 500);
  server.kill("SIGKILL");
  expect(await page.getByRole("alert").textContent()).toContain("igt view does not answer");
});

test("a large trace is reduced in one file, and explained on request when served", async () => {
  const trace = bigTrace(510_000);
  const file = await timelineOf("one file", trace);
  expect(await file.locator(".notice").textContent()).toMatch(/Reduced.* within [\d.]+ µs/);
  expect(readFileSync(join(igt.folder, "page.html")).length).toBeLessThan(30e6);
  const page = await igt.open(await igt.show("served", trace));
  await page.getByRole("button", { name: "Explain it now" }).click();
  await page.getByText("255 iterations").waitFor();
});

test("iterations past the limit are said to be left out", async () => {
  const names = ["a", "b"];
  const trace = save(Array.from({ length: 200_010 }, (_, i) => kernel(names[i % 2], 2 * i, 1)));
  const url = await igt.show("served", trace);
  await (await igt.open(url)).getByText("The chart has the first 100,000").waitFor();
  const timeline = await igt.open(`${url}#page=timeline`);
  await timeline.getByText("Only the first 100,000 of 100,005 iterations").waitFor();
});

test("curves past the limit are said to be left out", async () => {
  igt.run("export", save([kernel("a", 0, 1)]), "-o", "made.csv");
  const [head, ...rows] = String(readFileSync(join(igt.folder, "made.csv"))).split(/\r?\n/);
  const point = (i: number) => {
    const cells = { table: "counters", name: `c${i}`, duration_ns: 9, value: 1, device: 1 };
    return head
      .split(",")
      .map((key) => new Map(Object.entries(cells)).get(key) ?? "")
      .join();
  };
  const kept = rows.filter((row) => row !== "" && !row.startsWith("export_"));
  const points = Array.from({ length: 1030 }, (_, i) => point(i));
  writeFileSync(join(igt.folder, "curves.csv"), [head, ...kept, ...points, ""].join("\n"));
  const page = await timelineOf("one file", "curves.csv");
  await page.getByText("Not shown: 6 points of further curves").waitFor();
});

test("empty, damaged and cut files say so", async () => {
  igt.run("prof", "-o", "empty.html", "--no-save", "true");
  await (await igt.open(igt.fileUrl("empty.html"))).getByText("Nothing was recorded").waitFor();
  const whole = String(readFileSync(join(igt.folder, "empty.html")));
  writeFileSync(join(igt.folder, "cut.html"), whole.slice(0, whole.indexOf('"report?doc=0"') + 40));
  await (await igt.open(igt.fileUrl("cut.html"))).getByText("cut short or damaged").waitFor();
});

test("the theme follows the system and the button, and the keys have help", async () => {
  const page = await igt.open(await igt.show("served", save([kernel("a", 0, 1)])), "dark");
  const theme = () => page.locator("html").getAttribute("data-theme");
  await h.eventually(theme).toBe("dark");
  await page.getByRole("button", { name: "Use the light theme" }).click();
  await page.reload();
  await h.eventually(theme).toBe("light");
  await page.keyboard.press("?");
  expect(await page.getByRole("dialog").textContent()).toContain("Mark an interval");
});

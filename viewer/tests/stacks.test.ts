// The host's stacks, on real recordings and on made-up traces whose answers are known.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeAll, describe, expect, test } from "vitest";
import { duration } from "../src/format";
import * as h from "./harness";

const igt = h.useIgt();
const MS = 1e6;
const HOSTILE = `<img src=x onerror="document.title='hacked'">`;
const [LOAD, STEP, JOIN] = ["load (train.py:10)", "step (train.py:20)", "wait (train.py:30)"];

type Line = Record<string, string | number>;

/** In the CSV of igt export. */
function save(name: string, records: Line[]) {
  const columns = [
    ...new Set(["table", "name", "device", "flags", ...records.flatMap(Object.keys)]),
  ];
  const cell = (value?: string | number) =>
    typeof value === "string" ? `"${value.replaceAll('"', '""')}"` : value;
  const lines = records.map((record) => columns.map((column) => cell(record[column])).join());
  writeFileSync(join(igt.folder, name), [columns.join(), ...lines, ""].join("\n"));
  return name;
}

const during = (from: number, to: number) => ({
  start_ns: Math.round(from * MS),
  duration_ns: Math.round((to - from) * MS),
});
const python = (id: number, parent: number, name: string, line: number) => ({
  ...{ table: "frames", id, parent, name, line },
  ...{ kind: "python", source_file: "/work/train.py" },
});
const native = (id: number, parent: number, name: string, kind = "native") => ({
  ...{ table: "frames", id, parent, name, kind, library: "/usr/lib/libtorch.so" },
});
const sample = (thread: number, from: number, to: number, stack: number, state: string) => ({
  ...{ table: "host_samples", process: 1, thread, stack, state, ...during(from, to) },
});
function launch(name: string, from: number, to: number, stack: number, thread = 7) {
  const both = { process: 1, api: "cuda", correlation: from + 1 };
  const call = { table: "api_calls", name: "cudaLaunchKernel", category: "launch", thread };
  return [
    { ...call, ...both, ...during(from - 0.02, from - 0.01) },
    { table: "kernels", name, device: 1, stream: 1, stack, ...both, ...during(from, to) },
  ];
}

const STATE = [
  { table: "runs", id: 1, pid: 5, ended: 1, ...during(0, 101) },
  { table: "processes", id: 1, pid: 5, command: "python train.py" },
  { table: "devices", id: 1, name: "GPU", api: "cuda" },
  ...[python(1, 0, "main", 1), python(2, 1, "load", 10), native(3, 2, "read")],
  ...[python(4, 1, "step", 20), native(5, 4, "aten::mm", "operator"), native(6, 5, "dispatch")],
  ...[python(7, 0, "wait", 30), native(8, 0, "pool"), python(9, 1, HOSTILE, 40)],
  native(10, 2, "decode"),
];

// Thread 7 launches, 6 only waits for it, and 8 is a library's. The device is idle from 21 to 61.
const made = (...more: Line[]) =>
  save("made.csv", [
    ...STATE,
    ...[...launch("gemm", 1, 21, 6), ...launch("gemm", 61, 71, 6), ...launch("fill", 91, 101, 9)],
    ...[sample(7, 1, 21, 6, "running"), sample(7, 21, 51, 3, "waiting")],
    ...[sample(7, 51, 61, 10, "running"), sample(7, 61, 101, 6, "running")],
    ...[sample(6, 1, 101, 7, "waiting"), sample(8, 1, 101, 8, "running")],
    ...more,
  ]);

async function pageOf(way: string, trace: string, hash: string) {
  const page = await igt.open(`${await igt.show(way, trace)}#${hash}`);
  await h.settled(page);
  return page;
}

const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const frame = (page: Page, name: string) => page.locator(".flame").getByText(name, { exact: true });
const widthOf = async (page: Page, name: string) =>
  ((await frame(page, name).boundingBox())?.width ?? 0) /
  ((await page.locator(".flame").boundingBox())?.width ?? 0);
const cellsOf = (page: Page, within: string, heading: string) =>
  region(page, within)
    .locator("table", { has: page.getByRole("button", { name: heading, exact: true }) })
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));

beforeAll(() => {
  igt.run("prof", "--cpu", "--ops", "-o", "c.igt", join(h.BUILD, "tests", "opencl_starved"), "10");
  const script = join(h.ROOT, "tests", "programs", "python_starved.py");
  igt.run("prof", "--cpu", "--stacks", "-o", "python.igt", "/usr/bin/python3", script, "10");
});

describe.each(h.WAYS)("%s", (way) => {
  test.each([
    ["c.igt", "load_batch", "launch"],
    ["python.igt", "batches", "étape"],
  ])(
    "from a gap of %s to the line that caused it, and on to the graph",
    async (trace, slow, launches) => {
      const report = igt.report(trace);
      const [[line], [gap], [site]] = [
        report.host_in_gaps,
        report.longest_gaps,
        report.launch_sites,
      ];
      expect([line.function, site.function]).toEqual([slow, launches]);
      const page = await pageOf(way, trace, "");
      const [row] = await cellsOf(page, "What the host did while the device was idle", "Line");
      expect(row).toEqual(expect.arrayContaining([line.name, duration(line.idle_ns), "waiting"]));
      expect((await cellsOf(page, "Longest gaps", "Start"))[0]).toContain(gap.host.name);

      await region(page, "Longest gaps").locator("tbody button").first().click();
      await h.settled(page);
      expect((await cellsOf(page, "Marked interval", "Gap"))[0]).toContain(gap.host.name);

      await press(page, "Stacks");
      await frame(page, site.name).first().waitFor();
      const [first] = await cellsOf(page, "GPU time by launching line", "Line");
      expect(first).toEqual(expect.arrayContaining([site.name, duration(site.gpu_ns)]));
      await region(page, "Host time by line").getByRole("button", { name: line.name }).click();
      await frame(page, line.name).first().waitFor();
      expect(await h.textsOf(page, ".flame button:not(.dimmed)")).toContain(line.name);
    },
  );

  test("the program's threads have lanes, and samples and launches have stacks", async () => {
    const page = await pageOf(way, made(), "page=timeline&view=1000000_101000000");
    const labels = await h.textsOf(page, ".label");
    expect(labels.slice(1, labels.indexOf("GPU"))).toEqual([
      ...["Thread 6", "Host waiting"],
      ...["Thread 7", "Runtime API", "Host running", "Host waiting"],
    ]);
    const [x, y] = await h.pointIn(page, "Host running", 0.35);
    await page.mouse.click(x, y + 22);
    await h
      .eventually(() => page.getByRole("tooltip").textContent())
      .toContain(`${LOAD}Waiting for 30 ms`);
    const stack = () => h.textsOf(page, ".frames span");
    await h.eventually(stack).toEqual(["read", LOAD, "main (train.py:1)"]);
    expect(await region(page, "Stack").textContent()).toContain("/work/train.py:10");

    await page.mouse.click(...(await h.pointIn(page, "Compute", 0.1)));
    await region(page, "Launched from").waitFor();
    expect(await stack()).toEqual(["dispatch", "aten::mm", STEP, "main (train.py:1)"]);
    await press(page, "Hide libraries");
    await h.eventually(stack).toEqual(["aten::mm", STEP, "main (train.py:1)"]);

    await page.getByLabel("Search").fill("LOAD (");
    await page.getByText("2 matches").waitFor();
    await page.keyboard.press("Enter");
    await h.eventually(stack).toContain("read");
    await page.keyboard.press("Enter");
    await h.eventually(stack).toContain("decode");
  });

  test("an interval has the part of each sample that is inside it", async () => {
    const page = await pageOf(way, made(), "page=timeline&mark=31000000_66000000");
    expect(await cellsOf(page, "Marked interval", "Line")).toEqual([
      [JOIN, "6", "waiting", "35 ms"],
      [LOAD, "7", "waiting", "20 ms"],
      [LOAD, "7", "running", "10 ms"],
      [STEP, "7", "running", "5 ms"],
    ]);
    expect(await cellsOf(page, "Marked interval", "Gap")).toEqual([
      ["30 ms", "31.000 ms", "The host was late to launch", LOAD, "waiting", "gemm"],
    ]);
    expect(await cellsOf(page, "Marked interval", "Calls")).toHaveLength(2);
  });

  test("a gap that a library's sleeping thread ends is the program's", async () => {
    const backward = [...launch("backward", 45, 46, 8, 9), sample(9, 1, 45, 8, "waiting")];
    const page = await pageOf(way, made(...backward), "page=timeline&mark=20000000_46000000");
    expect(await cellsOf(page, "Marked interval", "Gap")).toEqual([
      ["24 ms", "21.000 ms", "The host was late to launch", LOAD, "waiting", "backward"],
    ]);
  });

  test("a pause is shaded, and is not idle time", async () => {
    const trace = made({ table: "pauses", ...during(26, 56) });
    const page = await pageOf(way, trace, "page=timeline&view=1000000_101000000");
    const redAt = async (share: number) => {
      const [, y] = await h.pointIn(page, "Compute", 0);
      return page.locator("canvas").evaluate(
        (canvas: HTMLCanvasElement, [part, top]) => {
          const line = top - canvas.getBoundingClientRect().top;
          return canvas.getContext("2d")?.getImageData(part * canvas.width, line, 1, 1).data[0];
        },
        [share, y],
      );
    };
    expect([await redAt(0.23), await redAt(0.57)]).toEqual([255, 255]);
    expect(await redAt(0.42)).toBeLessThan(235);

    await page.goto(`${page.url()}&mark=1000000_71000000`);
    await h
      .eventually(() => page.locator(".figures").textContent())
      .toContain("Idle10 ms (25.0%)Paused30 ms");
    const gaps = await cellsOf(page, "Marked interval", "Gap");
    expect(gaps.map((gap) => gap.slice(0, 2))).toEqual([
      ["5 ms", "21.000 ms"],
      ["5 ms", "56.000 ms"],
    ]);
    await press(page, "Overview");
    await h.eventually(() => page.locator(".figures").textContent()).toContain("Paused30 ms");
  });
});

test("the flame graph folds, switches, zooms and searches, and the URL keeps that", async () => {
  const page = await pageOf("one file", made(), "page=stacks");
  const frames = () => h.textsOf(page, ".flame button");
  const hostile = `${HOSTILE} (train.py:40)`;
  expect(await frames()).toEqual([
    "All",
    "main (train.py:1)",
    STEP,
    hostile,
    "aten::mm",
    "fill",
    "gemm",
  ]);
  expect([await page.locator("img").count(), await page.title()]).toEqual([0, "made.csv · igt"]);
  expect(await widthOf(page, STEP)).toBeCloseTo(0.75);
  await frame(page, STEP).hover();
  expect(await page.getByRole("tooltip").textContent()).toBe(
    `${STEP}/work/train.py:2030 ms, 75.0% of all, 2 launches`,
  );

  await press(page, "CPU time");
  await h.eventually(() => widthOf(page, "(libraries only)")).toBeCloseTo(100 / 170);
  await press(page, "Wall time");
  await h.eventually(() => widthOf(page, LOAD)).toBeCloseTo(40 / 300);
  await frame(page, LOAD).click();
  await press(page, "All frames");
  await page.getByLabel("Search").fill("read");
  await h.eventually(async () => page.url()).toContain("search=read");
  await page.reload();
  await h.eventually(frames).toEqual(["All", "main (train.py:1)", LOAD, "read", "decode"]);
  expect(await widthOf(page, "read")).toBeCloseTo(0.75);
  expect(await page.getByRole("status").textContent()).toBe("1 match: 30 ms, 10.0%");
  expect(await h.textsOf(page, ".flame button:not(.dimmed)")).toEqual(["read"]);
});

test("the flame graph works from the keyboard, and fits a narrow window", async () => {
  const page = await pageOf("served", made(), "page=stacks");
  await page.setViewportSize({ width: 380, height: 700 });
  await page.getByLabel("Search").focus();
  for (const key of ["Tab", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown"])
    await page.keyboard.press(key);
  await h.eventually(() => page.locator("[role=tooltip] b").textContent()).toBe("fill");
  await page.keyboard.press("Enter");
  await h.eventually(() => widthOf(page, "fill")).toBe(1);
  await page.keyboard.press("Escape");
  await h.eventually(() => widthOf(page, "fill")).toBeCloseTo(0.25);
  expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(
    0,
  );
});

test("a report in JSON has the graph, and a trace without stacks says how to get them", async () => {
  writeFileSync(join(igt.folder, "made.json"), JSON.stringify(igt.report(made())));
  expect(await widthOf(await pageOf("served", "made.json", "page=stacks"), "gemm")).toBeCloseTo(
    0.75,
  );
  const bare = save("bare.csv", [...STATE, ...launch("a", 1, 2, 0), ...launch("a", 5, 6, 0)]);
  const page = await pageOf("served", bare, "page=stacks");
  expect(await h.textsOf(page, "nav button")).not.toContain("Stacks");
  expect(await region(page, "Why it was idle").textContent()).toContain("igt prof --cpu");
});

test("in one file, samples past the limit are merged and keep their stacks", async () => {
  const samples = Array.from({ length: 450_000 }, (_, i) =>
    sample(7, i, i + 1, i % 2 ? 3 : 10, "running"),
  );
  const page = await pageOf("one file", save("many.csv", [...STATE, ...samples]), "page=timeline");
  expect(await page.locator(".notice").textContent()).toContain("Reduced");
  expect(readFileSync(join(igt.folder, "page.html")).length).toBeLessThan(5e6);
  await page.mouse.click(...(await h.pointIn(page, "Host running", 0.5)));
  await h.eventually(() => h.textsOf(page, ".frames span")).toContain(LOAD);
});

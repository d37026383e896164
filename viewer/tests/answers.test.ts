// What the pages say of results that are easy to misread.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as h from "./harness";

const igt = h.useIgt();

const call = (name: string, pid: number, ts: number, dur: number, correlation: number) => ({
  ...{ ph: "X", cat: "cuda_runtime", name, pid, tid: pid, ts, dur },
  args: { correlation },
});
const kernel = (name: string, ts: number, dur: number, correlation: number, device = 0) => ({
  ...{ ph: "X", cat: "kernel", name, pid: device, tid: 1, ts, dur },
  args: { device, stream: 1, correlation },
});

function save(content: object, name = "made.json") {
  writeFileSync(join(igt.folder, name), JSON.stringify(content));
  return name;
}

async function pageOf(url: string) {
  const page = await igt.open(url);
  await h.settled(page);
  return page;
}
const served = async (report: object) => pageOf((await igt.serve(save(report))).url);

test.each([
  [{ verdict: "clean" }, "No memory error found"],
  [{ verdict: "errors", leaks: [{ bytes: 2048 }] }, /^2.* leaked$/],
  [{ verdict: "none", no_verdict_because: ["A process was not checked."] }, "No verdict"],
  [{ verdict: "errors", errors: [{ kind: "device_assert", count: 1 }] }, "1 memory error"],
  [{ complete: false }, "No verdict"],
])("a memory check is headed by its verdict: %j", async (fields, headline) => {
  const page = await served({ schema: "igt.mem/1", totals: { leaked_bytes: 2048 }, ...fields });
  expect(await page.locator("h1").textContent()).toMatch(headline);
  if ("no_verdict_because" in fields)
    expect(await h.textsOf(page, ".notice")).toEqual(fields.no_verdict_because);
});

test("a leak that fails a real run heads its page", async () => {
  const demo = ["gaussian_demo", "--backend=opencl", "--size=64", "--fault=leak"];
  igt.run("mem", "--error-exitcode=0", "--leak-check=full", "-o", "mem.html", ...demo);
  expect(await h.textsOf(await pageOf(igt.fileUrl("mem.html")), "h1")).toEqual([
    expect.stringMatching(/^[\d.]+.*B leaked$/),
  ]);
});

const launched_from = { function: "step", file: "train.py", line: 26 };
test.each([
  [{ kernel: "gather", launched_from }, /device-side assert.*gather.*train.py:26/],
  [{ kernel: "gather", other_suspects: ["scatter"] }, /device-side assert.*gather.*scatter/],
  [{ message: "Failure: it failed in gather", lines: ["Why"] }, /in gather Why.*train.py:26/],
])("the overview opens with the kernel that failed: %#", async (fields, text) => {
  const failure = { kind: "assert", stack: [launched_from], ...fields };
  const report = igt.report(save({ traceEvents: [kernel("gather", 0, 1, 1)] }));
  const page = await served({ ...report, failure });
  expect(await page.locator(".page > :nth-child(2)").textContent()).toMatch(text);
});

test("a page says what --kernel and --top left out", async () => {
  const names = ["gemm_a", "gemm_b", "gemm_c", "relu"];
  const trace = save({ traceEvents: names.map((name, i) => kernel(name, 10 * i, i + 1, i + 1)) });
  igt.run("report", "--kernel=gemm", "--top=1", "-o", "part.html", trace);
  for (const key of ["overview", "kernel"]) {
    const page = await pageOf(`${igt.fileUrl("part.html")}#page=${key}`);
    expect((await h.textsOf(page, ".notice")).join()).toMatch(/match gemm.*Kernels lacks 2 rows/);
  }
  const whole = await pageOf(await igt.show("one file", trace));
  expect((await h.textsOf(whole, ".notice")).join()).not.toMatch(/--top|--kernel/);
});

test("the kern page has the device's architecture, and the code's beside it", async () => {
  const launch = ["--kernel=plain", "--block=64", "--device=rtx4090"];
  igt.run("kern", "-o", "kern.html", ...launch, h.stored("kernels/cuda13-zstd.fatbin"));
  const page = await pageOf(igt.fileUrl("kern.html"));
  const launches = page.getByRole("region", { name: "Launches", exact: true });
  expect(await launches.textContent()).toMatch(/Architecture.*Code built for.*sm_89sm_80/);
  expect(await h.textsOf(page, ".notice")).toEqual([expect.stringContaining("match plain")]);
});

test("occupancy from a launch's size is called theoretical", async () => {
  const page = await pageOf(
    `${await igt.show("served", h.stored("power-throttled.igt"))}#page=kernel`,
  );
  expect(await page.locator(".page").textContent()).toMatch(/theoretical: [\d.]+% as launched/);
});

test("a little throttling shades a little of a chart, though every sample is flagged", async () => {
  const report = JSON.parse(readFileSync(h.stored("power.json"), "utf8"));
  const [card] = report.devices;
  card.throttled_ns = Math.round(card.duration_ns * 0.014);
  for (const sample of card.samples) sample.throttle = ["power_cap"];
  const chart = (await served(report)).getByRole("region", { name: "Power", exact: true });
  expect(await chart.textContent()).toMatch(/throttled 1\.40*% of the time/);
  const heights = await chart
    .locator(".shade")
    .evaluateAll((all) => all.map((each) => Number(each.getAttribute("height"))));
  expect(heights.length).toBe(card.samples.length);
  expect(Math.max(...heights)).toBeLessThan(5);
});

describe.each(h.WAYS)("%s", (way) => {
  const timeline = async (traceEvents: object[], state: string) =>
    pageOf(`${await igt.show(way, save({ traceEvents }))}#page=timeline&${state}`);

  test.each([
    [7, "cudaMalloc"],
    [8, "late to launchsecond"],
  ])("a gap is put down only to a call of the process that ended it", async (pid, blamed) => {
    const events = [
      ...[call("cudaLaunchKernel", 7, 0, 5, 1), kernel("first", 10, 90, 1)],
      call("cudaMalloc", pid, 100, 880, 2),
      ...[call("cudaLaunchKernel", 7, 990, 5, 3), kernel("second", 1000, 100, 3)],
    ];
    const page = await timeline(events, "mark=50000_1050000");
    expect((await h.textsOf(page, ".panel tbody tr"))[0]).toContain(blamed);
    const [gap] = igt.report("made.json").longest_gaps;
    expect(gap.call).toBe(pid === 7 ? "cudaMalloc" : undefined);
  });

  test("a kernel's link leaves out a range of its name", async () => {
    const range = { ph: "X", cat: "user_annotation", name: "gemm", pid: 7, tid: 7, ts: 0, dur: 9 };
    const trace = save({
      traceEvents: [range, call("cudaLaunchKernel", 7, 1, 5, 1), kernel("gemm", 10, 9, 1)],
    });
    const page = await pageOf(`${await igt.show(way, trace)}#page=kernel`);
    await page.getByRole("button", { name: "Find in the timeline" }).click();
    await page.getByText("1 match").waitFor();
    await page.getByLabel("Search").fill('"gemm"');
    await page.getByText("2 matches").waitFor();
  });

  test("ranges and marks of one name are each found", async () => {
    const named = { cat: "user_annotation", name: "alpha", pid: 7, tid: 7 };
    const ranges = [0, 10].map((ts) => ({ ...named, ph: "X", ts, dur: 9 }));
    const marks = [20, 21, 22].map((ts) => ({ ...named, ph: "i", s: "t", ts }));
    const page = await timeline([...ranges, ...marks, kernel("k", 1, 2, 1)], "");
    for (const [kind, count] of Object.entries({ "range:": 2, "mark:": 3, "": 5 })) {
      await page.getByLabel("Search").fill(`${kind}"alpha"`);
      await page.getByText(`${count} matches`).waitFor();
    }
  });

  test("time past the trace's end is not idle", async () => {
    const page = await timeline(
      [kernel("a", 0, 400, 1), kernel("b", 500, 500, 2)],
      "mark=0_4000000",
    );
    const [figures] = await h.textsOf(page, ".panel .figures");
    expect(figures).toMatch(/100(\.0*)?\s?[uµ]s \(10(\.0*)?%\)/);
    expect(figures).toMatch(/Outside the trace/);
  });

  test("a graph's launch has all its kernels, and a GPU its own number", async () => {
    const nodes = Array.from({ length: 421 }, (_, i) => kernel(`node${i}`, 20 + 2 * i, 1, 1, 3));
    const page = await timeline([call("cudaGraphLaunch", 7, 0, 10, 1), ...nodes], "");
    expect(await h.textsOf(page, ".label")).toContain("GPU 3");
    await page.keyboard.press("/");
    await page.keyboard.type("cudaGraphLaunch");
    await page.keyboard.press("Enter");
    await page.getByText("It launched 421 kernels and copies").waitFor();
    await page.getByRole("button", { name: "node0" }).click();
    await page.getByRole("region", { name: "Event" }).getByText("GPU 3").waitFor();
  });
});

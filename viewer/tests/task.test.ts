// A user's whole task on real recordings: of an OpenCL program, and from an H200.
import { copyFileSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeAll, describe, expect, test } from "vitest";
import { duration, shortName } from "../src/format";
import * as h from "./harness";

const igt = h.useIgt();
const button = (page: Page, name: string | RegExp) =>
  page.getByRole("button", { name, exact: true });
const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const SHARED = join(h.ROOT, "..", "shared", "traces");

beforeAll(() => {
  const steps = (slow: number, spin: number) =>
    Array.from({ length: 12 }, (_, i) => [
      ...["begin=step", "alpha=2", ...(i + 1 === slow ? ["sleep=1500"] : [])],
      ...[`spin=${spin}`, "end"],
    ]).flat();
  const program = join(h.BUILD, "tests", "opencl_steps");
  igt.run("prof", "-o", "slow.igt", program, ...steps(7, 8_000_000));
  igt.run("prof", "-o", "fixed.igt", program, ...steps(0, 1_000_000));
});

describe.each(h.WAYS)("%s", (way) => {
  test("find the slow iteration, mark it, follow a launch, and compare", async () => {
    const page = await igt.open(await igt.show(way, "slow.igt", "fixed.igt"));
    await page.getByLabel("File").selectOption({ label: "slow.igt" });
    await button(page, "Slow: 7").click();

    const marked = region(page, "Marked interval");
    const [slow] = igt.report("slow.igt").iterations[0].outliers;
    const only = igt.report(
      `--from=${slow.start_ns}ns`,
      `--to=${slow.start_ns + slow.duration_ns}ns`,
      "slow.igt",
    );
    await h.settled(page);
    expect(await marked.textContent()).toContain(`Iteration 7, ${duration(slow.duration_ns)}`);
    expect(await marked.textContent()).toContain(`Kernels (3)${duration(only.totals.kernel_ns)}`);
    expect(await marked.locator("tbody tr").first().textContent()).toMatch(
      /^[\d.]+ s.*The host was late to launch/,
    );

    await page.getByRole("searchbox", { name: "Search" }).fill("ndrange");
    await page.getByText("36 matches").waitFor();
    await page.keyboard.press("Enter");
    const event = region(page, "Event");
    await event.getByRole("heading", { name: "clEnqueueNDRangeKernel" }).waitFor();
    await event.locator(".linked button").click();
    await event.getByText("Launched by").waitFor();
    const kernel = await event.getByRole("heading").textContent();
    const launched = igt
      .report("--events", "slow.igt")
      .events.filter((each) => each.kind === "kernel");
    await h
      .eventually(
        async () => launched.find((each) => each.start_ns === h.inUrl(page, "selected")?.[2])?.name,
      )
      .toBe(kernel);

    await page.reload();
    await event.getByText("Launched by").waitFor();
    await marked.getByText("Iteration 7").waitFor();

    await page
      .getByLabel("Baseline", { exact: true })
      .selectOption({ label: "Baseline: fixed.igt" });
    await button(page, "Compare").click();
    expect(
      await region(page, "Kernels").locator("tr", { hasText: "spin" }).textContent(),
    ).toContain("Slower");
    await button(page, "Side by side").click();
    await page.getByText("fixed.igt (baseline): Iteration 7").waitFor();
    expect(await page.locator("canvas").count()).toBe(2);
  });

  test("the file that is named first is the baseline", async () => {
    const page = await igt.open(await igt.show(way, "fixed.igt", "slow.igt"));
    await button(page, "Compare").click();
    await page.getByText("slow.igt against fixed.igt").waitFor();
    expect(await region(page, "All kernel time").textContent()).toContain("Slower");
  });

  test("an H200's counters and power share the time axis", async () => {
    const page = await igt.open(await igt.show(way, h.stored("power-polled.igt")));
    await region(page, "Advice")
      .locator("li", { hasText: "alloc-in-loop" })
      .first()
      .getByRole("button")
      .click();
    await h.settled(page);
    expect(await region(page, "Marked interval").textContent()).toContain(
      "Allocating and freeing (1)",
    );
    const { advice } = igt.report(h.stored("power-polled.igt"));
    const { from_ns, to_ns } = advice.find((each) => each.rule === "alloc-in-loop").evidence;
    const margin = 0.15 * (to_ns - from_ns);
    await page.goto(
      `${page.url().split("#")[0]}#page=timeline&view=${from_ns - margin}_${to_ns + margin}`,
    );
    await page.setViewportSize({ width: 1400, height: 1400 });
    await button(page, "More counters").waitFor();
    const curves = {
      Power: /[3-6]\d\d\.?\d* W/,
      Temperature: /°C/,
      "SM clock": /1,980 MHz/,
      Throttled: /no/,
      "DRAM throughput": /B\/s/,
      "L2 hit rate": /%/,
      "Achieved occupancy": /%/,
      "Device memory": /MiB/,
    };
    for (const [label, value] of Object.entries(curves)) {
      await h.settled(page);
      await page.mouse.move(...(await h.pointIn(page, new RegExp(`^${label}$`), 0.3)));
      expect(await page.getByRole("tooltip").textContent()).toMatch(value);
    }
  });

  test("throttled periods are drawn only where the card was", async () => {
    const page = await igt.open(
      `${await igt.show(way, h.stored("power-throttled.igt"))}#page=timeline`,
    );
    await page.setViewportSize({ width: 1400, height: 1100 });
    await h.settled(page);
    const { duration_ns, throttled_ns } = igt.report(h.stored("power-throttled.igt")).power[0];
    const throttled = await h.colouredIn(page, /^Throttled$/);
    const width = (await page.locator("canvas").boundingBox())?.width ?? 0;
    expect((1.04 * throttled.length) / width).toBeCloseTo(throttled_ns / duration_ns, 1);
  });

  test("a kernel's page, with a launch as its baseline", async () => {
    const trace = h.stored("counters-demo.igt");
    const page = await igt.open(await igt.show(way, trace));
    const kernel = igt.report(trace).kernels[0];
    await region(page, "Kernels").getByTitle(kernel.name).click();
    for (const name of [/^Histogram/, /^Duration of/, /^Roofline/, /^Occupancy/])
      await page.getByRole("img", { name }).waitFor();
    const bars = await h.textsOf(page, "[aria-label=Durations] rect title");
    expect(bars.reduce((sum, text) => sum + parseInt(text), 0)).toBe(kernel.calls);
    expect(await region(page, "Launch shape").textContent()).toContain(kernel.block.join(" × "));
    expect(await region(page, "Metrics").textContent()).toContain("achieved_occupancy");

    await region(page, "Trend").locator("circle").last().click();
    await button(page, "Use as baseline").click();
    await button(page, "Kernel page").click();
    await page.getByText(`The baseline is one launch of ${shortName(kernel.name)}`).waitFor();
    await region(page, "Kernels").locator("tbody button").nth(1).click();
    await h.eventually(() => region(page, "Time").textContent()).toMatch(/was .* -\d\d\.\d%/);
  });
});

test("hot source lines", async () => {
  const page = await igt.open(
    `${await igt.show("served", h.stored("counters-source.igt"))}#page=kernel`,
  );
  expect(await region(page, "Hot source lines").textContent()).toMatch(/cuda_device\.cu:\d+/);
});

test("users' own sections appear, and tables sort", async () => {
  const sql = "SELECT name, count(*) AS launches FROM kernels GROUP BY name";
  writeFileSync(join(igt.folder, "rules.toml"), `[[section]]\ntitle = "Mine"\nsql = "${sql}"\n`);
  const page = await igt.open(await igt.show("served", "--rules", "rules.toml", "slow.igt"));
  const cells = () => region(page, "Mine").locator("td").allTextContents();
  await region(page, "Mine").getByRole("button", { name: "Launches" }).click();
  await h.eventually(cells).toEqual(["alpha", "24", "spin", "12"]);
  await region(page, "Mine").getByRole("button", { name: "Launches" }).click();
  await h.eventually(cells).toEqual(["spin", "12", "alpha", "24"]);
});

test("prof, export and diff write pages too", async () => {
  igt.run("prof", "--no-save", "-o", "prof.html", "gaussian_demo", "--size=64");
  igt.run("export", "-o", "export.html", "slow.igt");
  // alpha takes microseconds, so noise alone can make it a regression.
  igt.run("diff", "--kernel=spin", "-o", "diff.html", "slow.igt", "fixed.igt");
  for (const name of ["prof.html", "export.html", "diff.html"]) {
    const page = await igt.open(igt.fileUrl(name));
    if (name === "diff.html") {
      await region(page, "Kernels").getByText("Faster").first().waitFor();
      await page.getByLabel("File").selectOption({ label: "fixed.igt" });
    }
    await button(page, "Timeline").click();
    await h.settled(page);
    expect(await h.colouredIn(page, "OpenCL API")).not.toEqual([]);
  }
});

test("results of mem, kern and power have their pages", async () => {
  igt.run(
    "mem",
    "--error-exitcode=0",
    "--leak-check=full",
    "-o",
    "mem.html",
    "gaussian_demo",
    "--backend=opencl",
    "--size=64",
    "--fault=bad-copy",
    "--fault=leak",
  );
  const mem = await igt.open(igt.fileUrl("mem.html"));
  expect(await mem.locator(".card").first().textContent()).toMatch(/On the host.*main/);
  expect(await mem.locator(".lead").first().textContent()).toMatch(/ of [\d,]+ bytes of buffer/);
  await region(mem, "Leaks").waitFor();

  igt.run("kern", "-o", "kern.json", "--binary", "kernel_cache.bin");
  copyFileSync(h.stored("power.json"), join(igt.folder, "power.json"));
  const page = await igt.open((await igt.serve("kern.json", "power.json")).url);
  expect(await region(page, "Kernels").textContent()).toContain("Registers");
  await page.getByLabel("File").selectOption({ label: "power.json" });
  for (const name of ["Power", "Temperature", "SM clock"])
    await page.getByRole("img", { name, exact: true }).waitFor();
});

const NOT_READ = ["SOURCES.md", "rocprofv3.json.gz", "jax-mi300.xplane.pb"];
const shared = existsSync(SHARED)
  ? readdirSync(SHARED).filter((name) => !NOT_READ.includes(name))
  : [];

test.skipIf(shared.length === 0)("every page of other tools' traces opens", async () => {
  const paths = shared.map((name) => join(SHARED, name));
  const page = await igt.open((await igt.serve(...paths)).url);
  for (const label of shared) {
    await page.getByLabel("File").selectOption({ label });
    await h.settled(page);
    const own = (await h.textsOf(page, "nav button")).filter((name) => name === "Model");
    for (const name of ["Overview", "Kernels", ...own, "Timeline"]) {
      await page.locator("nav").getByText(name).click();
      await h.settled(page);
      expect(await h.textsOf(page, "[role=alert]")).toEqual([]);
      expect(await page.locator("main").textContent()).not.toMatch(/NaN|undefined|Infinity/);
    }
    expect(await page.locator(".label").count()).toBeGreaterThan(3);
  }
});

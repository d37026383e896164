// From the first page to a cause, on recordings from an H200 and on other tools' traces.
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeAll, describe, expect, test } from "vitest";
import { bytes, duration } from "../src/format";
import * as h from "./harness";

const igt = h.useIgt();
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const textIn = (page: Page, name: string) => region(page, name).textContent();
const shared = (name: string) => join(h.ROOT, "..", "shared", "traces", `${name}.json.gz`);
const RESNET = shared("resnet50-2021");
const FLAX = join(h.ROOT, "..", "shared", "jobs", "traces", "flax.igt");
const MODEL = h.stored("ops-gpt2.igt");

beforeAll(() => {
  const program = join(h.BUILD, "tests", "opencl_steps");
  for (const [folder, sleep] of Object.entries({ before: 10, after: 30 })) {
    const step = ["begin=step", "alpha=2", `sleep=${sleep}`, "spin=100000", "end"];
    mkdirSync(join(igt.folder, folder));
    igt.run("prof", "-o", `${folder}/run.igt`, program, ...Array(12).fill(step).flat());
  }
});

describe.each(h.WAYS)("%s", (way) => {
  test.skipIf(!existsSync(RESNET))("an idle GPU leads to each wait in the DataLoader", async () => {
    const { steady, advice, iterations } = igt.report(RESNET);
    const page = await igt.open(await igt.show(way, RESNET));
    expect(await textIn(page, "Steady state")).toContain(steady.message);
    expect((await h.textsOf(page, ".card h2")).slice(0, 2).join()).toMatch(/^Steady.*,Advice/);
    expect(await textIn(page, "Longest gaps")).toContain("DataLoader");

    await button(page, "Show the evidence").click();
    const marked = () => h.inUrl(page, "mark")?.[0];
    const { instances } = advice[0].evidence;
    await h.eventually(async () => marked()).toBe(instances[0].start_ns);
    await h.eventually(() => textIn(page, "Marked interval")).toMatch(/late to launch.*DataLoader/);
    await button(page, "Next instance").click();
    await region(page, "Evidence").getByText("2 of the 5 longest").waitFor();
    expect(marked()).toBe(instances[1].start_ns);
    await page.goBack();
    await region(page, "Evidence").getByText("1 of the 5 longest").waitFor();

    const { number, kernels, longest_gap_ns } = iterations[0].typical;
    await button(page, "Overview").click();
    await button(page, `Typical: ${number}`).click();
    await h
      .eventually(() => textIn(page, "Marked interval"))
      .toMatch(new RegExp(`${kernels.toLocaleString("en")} kernels.*${duration(longest_gap_ns)}`));
  });

  test("a model's time by module, operator and shape, and who holds its memory", async () => {
    const { modules, operators, tensor_peaks, tensor_history } = igt.report(MODEL);
    const page = await igt.open(await igt.show(way, MODEL));
    await button(page, "Model").click();
    await page.locator(".flame").getByRole("button", { name: /^h: / }).click();
    const rows = (name: string) => region(page, name).locator("tbody tr").allTextContents();
    await h.eventually(async () => (await rows("Modules")).length).toBe(5);
    const layer = modules.find((each) => each.name === "transformer.h.2");
    expect((await rows("Modules")).find((row) => row.startsWith(layer.name))).toContain(
      duration(layer.gpu_ns),
    );

    await button(page, "Operators").first().click();
    await region(page, "Operators").getByRole("button", { name: operators[0].name }).click();
    await h
      .eventually(async () => (await rows("Operators"))[1])
      .toContain(operators[0].shapes[0].inputs);
    await region(page, "Its kernels").locator("tbody button").first().click();
    await page.getByRole("heading", { name: operators[0].work[0].name }).waitFor();
    expect((await rows("Launched from"))[0]).toMatch(/train\.py:1[23]/);

    await button(page, "Memory").click();
    const [holder] = tensor_peaks[0].lines;
    expect((await rows("Peak by line"))[0]).toMatch(bytes(holder.bytes));
    expect((await rows("Peak by line"))[0]).toContain(holder.name);
    const chart = region(page, "Tensors over time");
    const legend = () => chart.locator(".legend li").allTextContents();
    expect(await legend()).toContain(` ${holder.name} ${bytes(holder.bytes)}`);
    await button(page, "Modules").click();
    await chart.locator(".legend").getByText("transformer.h.*.mlp").first().waitFor();
    await chart.getByLabel("Moment").press("End");
    await button(page, "Show it in the timeline").click();
    const [from, to] = h.inUrl(page, "mark") ?? [];
    expect((from + to) / 2).toBe(tensor_history[0].start_ns.at(-1));
  });

  test.skipIf(!existsSync(FLAX))("an NVIDIA graph's launch leads to all its kernels", async () => {
    const { events } = igt.report("--events", FLAX);
    const isWork = (each) => ["kernel", "copy", "memset"].includes(each.kind);
    const calls = events.filter((each) => each.name?.includes("GraphLaunch"));
    const workOf = ({ correlation }) =>
      events.filter((each) => isWork(each) && each.correlation === correlation);
    const call = calls.find((each) => workOf(each).length > 64);
    const own = workOf(call);
    const span = Math.max(...own.map((each) => each.start_ns + each.duration_ns)) - own[0].start_ns;
    const page = await igt.open(
      `${await igt.show(way, FLAX)}#page=timeline&search=GraphLaunch&view=${call.start_ns - 1}_${call.start_ns + span}`,
    );
    await button(page, "Next match").click();
    await page
      .getByText(`It launched ${own.length} kernels and copies, over ${duration(span)}.`)
      .waitFor();
    await page.locator(".linked button").first().click();
    await region(page, "Event").getByRole("heading", { name: own[0].name, exact: true }).waitFor();
    await page.keyboard.press("l");
    await region(page, "Event").getByRole("heading", { name: call.name }).waitFor();
  });

  test.skipIf(!existsSync(RESNET))(
    "a collective leads to the rank that it waited for",
    async () => {
      const url = await igt.show(way, shared("two-ranks-0"), shared("two-ranks-1"));
      const page = await igt.open(`${url}#page=timeline&search=ncclKernel`);
      // The first has no partner in these two of 128 ranks.
      await button(page, "Next match").click();
      await region(page, "Event").getByRole("heading", { name: "SendRecv" }).waitFor();
      expect(await region(page, "Collective").count()).toBe(0);
      await button(page, "Next match").click();
      await page.getByText("Rank 0 waits 4.859 ms for rank 1, the last to arrive.").waitFor();
      await region(page, "Collective").locator("tbody button").last().click();
      await page.getByText("Rank 1 is the last to arrive, 4.859 ms after the first.").waitFor();
      await page.getByLabel("Search").fill("waits for rank");
      await page.getByText("5 matches").waitFor();

      await button(page, "Overview").click();
      const gap = region(page, "Longest gaps").locator("tbody tr").first();
      await gap.waitFor();
      const [, device, length] = await gap.locator("td").allTextContents();
      await gap.getByRole("button").first().click();
      await region(page, "Marked interval")
        .getByText(`Idle, ${device}${length} (100.0%)`)
        .waitFor();
    },
  );

  test("a memory error is on the timeline, with its stacks", async () => {
    const faults = ["--fault=overrun", "--fault=double-free"];
    const demo = ["gaussian_demo", "--backend=opencl", "--size=64", ...faults];
    igt.run("mem", "--error-exitcode=0", "-o", "mem.igt", "-o", "mem.html", ...demo);
    const { errors } = igt.report("mem.igt");
    const page = await igt.open(
      way === "served" ? await igt.show(way, "mem.igt") : igt.fileUrl("mem.html"),
    );
    await button(page, "Show it in the timeline").last().click();
    await page.locator(".panels").getByText(errors[1].message).waitFor();
    await h.settled(page);
    expect((await h.colouredIn(page, "Memory errors")).length).toBeGreaterThan(50);
    await page.getByLabel("Search").fill(errors[0].kernel);
    await button(page, "Next match").click();
    await page.locator(".panels").getByText(`kernels.cl:${errors[0].line}`).first().waitFor();
    await h.eventually(async () => h.inUrl(page, "selected")?.[2]).toBe(errors[0].time_ns);
  });

  test.skipIf(!existsSync(RESNET))("a kernel in PyTorch's trace has its occupancy", async () => {
    const page = await igt.open(`${await igt.show(way, RESNET)}#page=kernel`);
    expect(await textIn(page, "Launch shape")).toContain("Shared3.25 KiB");
    await page.getByText("theoretical: 31.3% as launched, limited by registers").waitFor();
    expect(await textIn(page, "Roofline")).toContain("another tool's trace");
  });

  test("a link lights only its own events, and a search counts them off", async () => {
    const page = await igt.open(await igt.show(way, MODEL));
    const { api } = igt.report(MODEL);
    const { name, calls } = api.find((each) => each.name === "cudaLaunchKernel");
    expect(api.some((each) => each.name !== name && each.name.startsWith(name))).toBe(true);
    await region(page, "API calls").getByRole("button", { name, exact: true }).click();
    await page.getByText(`${calls.toLocaleString("en")} matches`).waitFor();
    for (const rank of [1, 2, 3]) {
      await button(page, "Next match").click();
      await page.getByText(`${rank} of ${calls.toLocaleString("en")} matches`).waitFor();
    }
    await page.getByLabel("Search").fill(" vectorized_elementwise_kernel<4, FillFunctor<float> ");
    await button(page, "Next match").click();
    await region(page, "Event").getByText("at::native::FillFunctor<float>").first().waitFor();
    const labelled = igt.report(MODEL).kernels.find((each) => each.label?.startsWith("CUTLASS"));
    await page.getByLabel("Search").fill(labelled.label.replace(": ", ":  "));
    await page.getByText(`${labelled.calls} matches`).waitFor();
  });
});

test("Back and a reload keep a table's filter and order, the scroll and the panels", async () => {
  const page = await igt.open(await igt.show("served", MODEL));
  const kernels = region(page, "Kernels");
  await kernels.getByLabel("Filter").fill("gemm");
  await kernels.getByRole("button", { name: "Calls" }).click();
  const rows = () => kernels.locator("tbody tr").allTextContents();
  await kernels.locator("th[aria-sort=descending]").waitFor();
  const before = await rows();
  await h.eventually(async () => h.inUrl(page, "scroll")?.[0]).toBeGreaterThan(300);
  await kernels.locator("tbody button").first().scrollIntoViewIfNeeded();
  const scrolled = await page.locator("main").evaluate((main) => Math.round(main.scrollTop));
  await h.eventually(async () => h.inUrl(page, "scroll")).toEqual([scrolled]);
  await kernels.locator("tbody button").first().click();
  await region(page, "Launch shape").waitFor();
  for (const go of [() => page.goBack(), () => page.reload()]) {
    await go();
    await region(page, "Steady state").waitFor();
    expect(await rows()).toEqual(before);
    await h.settled(page);
    expect(await page.locator("main").evaluate((main) => main.scrollTop)).toBeCloseTo(scrolled, -1);
  }

  await page.setViewportSize({ width: 800, height: 600 });
  await page.getByRole("button", { name: /^Typical/ }).click();
  await page.locator(".label", { hasText: "Compute" }).waitFor();
  await page.getByRole("separator").press("ArrowUp");
  await page.locator(".rows").evaluate((each) => each.scrollTo(0, 40));
  await h.eventually(async () => h.inUrl(page, "rows")).toEqual([40]);
  await page.reload();
  await page.locator("[role=separator][aria-valuenow='35']").waitFor();
  await h.eventually(() => page.locator(".rows").evaluate((each) => each.scrollTop)).toBe(40);
  for (const name of ["Overview", "Timeline", "Kernels", "Model", "Memory"]) {
    await button(page, name).first().click();
    await h.settled(page);
    expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(
      0,
    );
  }
});

test("two runs are told apart by their folders, swap sides, and mark the same iteration", async () => {
  const page = await igt.open(await igt.show("served", "before/run.igt", "after/run.igt"));
  await button(page, "Compare").click();
  await page.getByText("after/run.igt against before/run.igt").waitFor();
  expect(await textIn(page, "Steady state")).toMatch(/Base.*New.* ms\+\d+\.\d%/);
  await button(page, "Swap the sides").click();
  await page.getByText("before/run.igt against after/run.igt").waitFor();

  await button(page, "Side by side").click();
  await h.settled(page);
  const lower = page.locator(".timeline").nth(1);
  await lower.locator(".rows").evaluate((each) => each.scrollTo(0, 0));
  const row = await lower.locator(".label", { hasText: "Iterations" }).boundingBox();
  const canvas = await lower.locator("canvas").boundingBox();
  if (!row || !canvas) throw new Error("the baseline has no iterations");
  // How long the runs took to start and end decides where their iterations lie.
  const isOverOne = async () => /Iteration [5-9]/.test((await h.textsOf(page, ".tooltip")).join());
  for (let x = canvas.x + canvas.width - 2; x > canvas.x && !(await isOverOne()); x -= 3)
    await page.mouse.move(x, row.y + 11);
  await page.mouse.down();
  await page.mouse.up();
  const numbers = async () =>
    (await h.textsOf(page, ".panel h2")).map((text) => /Iteration (\d+)/.exec(text)?.[1]);
  await h.eventually(async () => Number((await numbers())[1])).toBeGreaterThan(3);
  expect((await numbers())[0]).toBe((await numbers())[1]);
  await page.getByLabel("Search").fill('"spin"');
  await page.getByText("24 matches").waitFor();
});

test("evidence that is a kernel is selected, and in view in a small window", async () => {
  const page = await igt.open(await igt.show("served", MODEL));
  await page.setViewportSize({ width: 800, height: 700 });
  await button(page, "Show the evidence").click();
  await region(page, "Event").getByText("kernel", { exact: true }).waitFor();
  await h.settled(page);
  expect((await h.colouredIn(page, "Compute")).length).toBeGreaterThan(100);
});

test.skipIf(!existsSync(FLAX))("a failure names its suspects as the terminal does", async () => {
  const page = await igt.open(await igt.show("served", FLAX.replace("flax", "crash-triton")));
  expect(await page.locator(".card").first().textContent()).toMatch(
    /one of these kernels.*gather_rows.*PyTorch elementwise.*--stacks.*igt mem/,
  );
});

test("an OpenCL kernel's empty cards ask for no option that cannot work", async () => {
  const page = await igt.open(`${await igt.show("served", "before/run.igt")}#page=kernel`);
  for (const card of ["Roofline", "Metrics", "Hot source lines"])
    expect(await textIn(page, card)).toContain("OpenCL offers no hardware counters");
});

test("a kernel binary's page shows one architecture", async () => {
  copyFileSync(h.stored("kernels/cuda13-zstd.fatbin"), join(igt.folder, "k.fatbin"));
  igt.run("kern", "-o", "kern.html", "--binary", "k.fatbin");
  const page = await igt.open(igt.fileUrl("kern.html"));
  expect(await textIn(page, "Kernels")).toContain("sm_80");
  await page.getByLabel("Architecture").selectOption("sm_100f");
  await h.eventually(() => textIn(page, "Kernels")).not.toContain("sm_80");
  expect(await textIn(page, "Kernels")).toContain("sm_100f");
  expect(await textIn(page, "Kernels")).toMatch(/%: save \d+ registers/);
  await button(page, "hungry").click();
  expect(await textIn(page, "On sm_100f")).toMatch(/Barriers0.*Blocks per SM/);
});

test.skipIf(!existsSync(RESNET))("a job's GPUs come first, each with its rank", async () => {
  const url = await igt.show("one file", shared("two-ranks-0"), shared("two-ranks-1"));
  const page = await igt.open(`${url}#page=timeline`);
  await page.setViewportSize({ width: 1400, height: 2400 });
  await h.settled(page);
  const groups = (await h.textsOf(page, ".label")).filter((text) => text.startsWith("Rank"));
  expect(
    groups.slice(0, 3).map((text) => text.replace(/, (?!process).*|(?<=process).*/, "")),
  ).toEqual(["Rank 0", "Rank 1", "Rank 0, process"]);
});

test.skipIf(!existsSync(RESNET))("a graph's launch says how much it ran", async () => {
  const trace = shared("vllm-graph");
  const { events } = igt.report("--events", trace);
  const call = events.find((each) => each.name.includes("GraphLaunch"));
  const own = events.filter((each) => each.kind !== "api" && each.correlation === call.correlation);
  const span = Math.max(...own.map((each) => each.start_ns + each.duration_ns)) - own[0].start_ns;
  const page = await igt.open(
    `${await igt.show("served", trace)}#page=timeline&search=GraphLaunch`,
  );
  await button(page, "Next match").click();
  await page
    .getByText(`It launched ${own.length} kernels and copies, over ${duration(span)}.`)
    .waitFor();
});

// A server sends long tables, and the names of a trace's rarer events, only as they are needed.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { duration, plain } from "../src/format";
import * as h from "./harness";

const igt = h.useIgt();
const NAMES = 12_000;
const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const nameOf = (number: number) => `triton_poi_fused_add_mul_${number}`;

async function namesIn(page: Page, card: string) {
  await h.settled(page);
  return region(page, card).locator("tbody .name").allTextContents();
}

beforeAll(() => {
  for (const [file, names] of Object.entries({ "many.igt": NAMES, "more.igt": NAMES + 3 })) {
    const words = ["30000", join(igt.folder, file), String(names)];
    execFileSync(join(h.BUILD, "bench", "make_trace"), words, { stdio: "ignore" });
  }
  igt.run("report", "-o", "saved.json", "many.igt");
});

test.each(["many.igt", "saved.json"])(
  "all kernels of %s can be sorted, filtered and opened",
  async (file) => {
    const { kernels } = igt.report("many.igt");
    const { url } = await igt.serve(file);
    const page = await igt.open(`${url}#page=kernel`);
    const card = region(page, "Kernels");
    await card.getByText(`Show more (${plain(NAMES - 8)} left)`).click();
    expect(await namesIn(page, "Kernels")).toEqual(kernels.slice(0, 208).map((each) => each.name));
    expect((await (await fetch(`${url}report?doc=0`)).text()).length).toBeLessThan(200_000);

    await card.getByLabel("Filter").fill(" MUL_1199 ");
    await card.getByRole("button", { name: "Max" }).click();
    const wanted = kernels
      .filter((each) => each.name.includes("mul_1199"))
      .sort((a, b) => b.max_ns - a.max_ns);
    expect(wanted.length).toBe(11);
    await h.eventually(() => namesIn(page, "Kernels")).toEqual(wanted.map((each) => each.name));

    const smallest = kernels.at(-1);
    await page.goto(`${url}#page=kernel&kernel=${smallest.name}`);
    await h
      .eventually(() => region(page, "Time").textContent())
      .toContain(`Total${duration(smallest.total_ns)}`);
    if (file === "many.igt") await region(page, "Durations").getByRole("img").waitFor();
  },
);

test("rare names are found, shown and added up on the timeline", async () => {
  const { kernels, totals } = igt.report("many.igt");
  const rare = kernels.find((each) => each.name === nameOf(NAMES - 1));
  const page = await igt.open(
    `${(await igt.serve("many.igt")).url}#page=timeline&mark=0_9000000000`,
  );
  const marked = region(page, "Marked interval");
  await marked.getByText(`Kernels (30,000)${duration(totals.kernel_ns)}`).waitFor();
  await marked.getByLabel("Filter").fill(rare.name);
  await marked
    .getByRole("row", { name: `${rare.name} kernel ${duration(rare.total_ns)}` })
    .waitFor();
  await page.getByLabel("Search").fill(rare.name);
  await page.getByRole("button", { name: "Next match" }).click();
  await region(page, "Event").getByRole("heading", { name: rare.name }).waitFor();
  await page.getByText(new RegExp(`^1 of ${rare.calls} match`)).waitFor();
});

test("a long comparison opens with its news", async () => {
  const page = await igt.open((await igt.serve("more.igt", "many.igt")).url);
  await page.getByRole("button", { name: "Compare" }).click();
  await region(page, "Kernels").locator("tbody tr").first().waitFor();
  await region(page, "Kernels").getByLabel("Filter").fill("mul_1200");
  await h.eventually(async () => (await namesIn(page, "Kernels")).length).toBe(4);
  const verdicts = await region(page, "Kernels").locator("td:nth-child(2)").allTextContents();
  const ranks = verdicts.map((each) => ["Slower", "Removed"].indexOf(each) >>> 0);
  expect([verdicts.filter((each) => each === "Removed").length, ranks]).toEqual([
    3,
    [...ranks].sort((a, b) => a - b),
  ]);
});

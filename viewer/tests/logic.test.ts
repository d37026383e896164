import fc from "fast-check";
import { expect, test } from "vitest";
import { intervalStatistics } from "../src/data/interval";
import { bundled, ItemList, single } from "../src/data/items";
import { sumOf } from "../src/data/json";
import { field, heading, instant, labelsFor, shortName, withoutParameters } from "../src/format";
import { boxesOf, flameTree, matchesIn } from "../src/stacks/tree";
import { hashOf, parseState } from "../src/state";
import { lengthOf, revealing, zoomed } from "../src/timeline/viewport";

fc.configureGlobal({ seed: 1 });
const time = fc.nat(300);
const span = fc.tuple(time, time).map(([from, length]) => ({ from, to: from + length + 1 }));
const items = fc
  .array(fc.tuple(time, fc.nat(40)))
  .map((pairs) => pairs.sort((a, b) => a[0] - b[0]).map(([at, ns], i) => single(at, ns, 0, i)));

test("bundles keep every event, and none is as long as the grain", () => {
  fc.assert(
    fc.property(items, time, (all, grain) => {
      const joined = bundled(all, grain);
      expect(sumOf(joined.map((each) => each.count))).toBe(all.length);
      expect(sumOf(joined.map((each) => each.sum))).toBe(sumOf(all.map((each) => each.sum)));
      expect(joined.filter((each) => each.count > 1 && each.end - each.start >= grain)).toEqual([]);
    }),
  );
});

test("idle time agrees with looking at each nanosecond, and leaves out pauses and the time outside", () => {
  fc.assert(
    fc.property(items, items, items, span, span, (a, b, pauses, { from, to }, all) => {
      const start = Math.min(all.from, ...[...a, ...b].map((each) => each.start));
      const end = Math.max(all.to, start + 1, ...[...a, ...b].map((each) => each.end));
      const lane = {
        kind: "kernel",
        device: 1,
        process: 0,
        link_space: 0,
        count: 0,
        start,
        end,
      } as const;
      const isIdle = (ns: number) =>
        start <= ns &&
        ns < end &&
        ![...a, ...b, ...pauses].some((each) => each.start <= ns && ns < each.end);
      const idle = Array.from({ length: to - from }, (_, i) => from + i).filter(isIdle).length;
      const lists = [new ItemList(a), new ItemList(b)];
      const found = intervalStatistics([lane, lane], lists, new ItemList(pauses), { from, to });
      expect(found.devices[0].idle).toBe(idle);
    }),
  );
});

test("the URL gives back the state", () => {
  const chosen = fc.record({ doc: fc.nat(), lane: fc.nat(), start: fc.maxSafeInteger() });
  const text = fc.string({ unit: "grapheme", minLength: 1 });
  const parts = { view: span, mark: span, selected: chosen, search: text, kernel: text };
  const flame = { weight: text, frames: text, zoom: fc.integer() };
  fc.assert(
    fc.property(fc.record({ doc: fc.nat(), page: text, ...parts, ...flame }), (state) => {
      expect(parseState(hashOf(state))).toEqual(state);
    }),
  );
  expect(parseState("#doc=x&view=5_1&mark=NaN_2&selected=1")).toEqual({ doc: 0, page: "overview" });
});

test("zooming in keeps the time under the pointer, and revealing shows the span", () => {
  fc.assert(
    fc.property(span, span, fc.double({ min: 0, max: 1, noNaN: true }), (view, wanted, share) => {
      const after = zoomed(view, 0.5, share, { from: -1000, to: 1000 });
      expect(after.from + share * lengthOf(after)).toBeCloseTo(view.from + share * lengthOf(view));
      const shown = revealing(view, wanted);
      expect([shown.from <= wanted.from, shown.to >= wanted.to]).toEqual([true, true]);
    }),
  );
});

test("a flame graph keeps all the time, folded or not, and a frame fits in its caller", () => {
  const frame = fc.constantFrom("own a", "own b", "library a", "library b");
  const stacks = fc.array(
    fc.tuple(fc.array(frame, { minLength: 1 }), fc.integer({ min: 1, max: 99 })),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(stacks, fc.boolean(), (all, folded) => {
      const rows = new Map<string, { id: number; running_ns: number }>();
      for (const [names, ns] of all) {
        names.forEach((name, i) => {
          const [key, parent] = [
            names.slice(0, i + 1).join(),
            rows.get(names.slice(0, i).join())?.id,
          ];
          const fresh = {
            id: rows.size + 1,
            parent,
            name,
            is_own: name.startsWith("own"),
            running_ns: 0,
          };
          const row = rows.get(key) ?? fresh;
          rows.set(key, { ...row, running_ns: row.running_ns + ns });
        });
      }
      const timeWith = (part: string) =>
        sumOf(all.filter(([names]) => names.join().includes(part)).map(([, ns]) => ns));
      const { root } = flameTree([...rows.values()], "cpu", folded);
      expect([root.time, sumOf(root.children.map((each) => each.time))]).toEqual([
        timeWith(""),
        timeWith(""),
      ]);
      expect(matchesIn(root, "OWN A").time).toBe(timeWith("own a"));
      expect(matchesIn(root, "library b").time).toBe(folded ? 0 : timeWith("library b"));
      for (const { node } of boxesOf(root, 0)) {
        expect(sumOf(node.children.map((each) => each.time))).toBeLessThanOrEqual(node.time);
        expect(new Set(node.children.map((each) => each.name)).size).toBe(node.children.length);
      }
    }),
  );
});

test("values read as their keys say", () => {
  expect(field("total_ns", 1_234_567)).toBe("1.235 ms");
  expect(field("copy_bytes", 3 << 20)).toBe("3 MiB");
  expect(field("pid", 12345)).toBe("12345");
  expect(field("energy_j", 0.002)).toBe("2 mJ");
  expect(field("energy_j", undefined)).toBe("");
  expect(heading("mean_sm_clock_mhz")).toBe("Mean SM clock");
  expect(instant(3_600_000_000_001)).toBe("3600.000\u2009000\u2009001 s");
  expect(instant(1_500_000, 100_000)).toBe("1.5 ms");
  expect(shortName("void at::native::fill<at::Half>(int)")).toBe("fill<Half>(int)");
  expect(shortName("aten::add")).toBe("aten::add");
});

test("overloads and lambdas are told apart, and keep their file and line", () => {
  expect(shortName("app::scale(float*, int) (app.cpp:12)")).toBe("scale (app.cpp:12)");
  const lambda = "step(int)::{lambda(float)#2}::operator()(float) const";
  expect(shortName(`${lambda} (app.cpp:30)`)).toBe(`${lambda} (app.cpp:30)`);
  expect(shortName("operator() (app.cpp:30)")).toBe("operator() (app.cpp:30)");
  expect(withoutParameters(lambda)).toContain("{lambda(float)#2}");
  expect(withoutParameters("app::scale<2>(float*, int)")).toBe("app::scale<2>");
  const rows = ["scale(float*)", "scale(double*)", "blur(int)", "blur(int)"].map((name) => ({
    name,
  }));
  expect(rows.map(labelsFor(rows))).toEqual(["scale(float*)", "scale(double*)", "blur", "blur"]);
});

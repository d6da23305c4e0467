import { describe, expect, test } from "vitest";
import { failureOf, run, underHooks } from "./toy";

async function shown(source: string, seed = 0): Promise<string> {
  return (await (await underHooks(source, seed)).step(run("ls"))).output;
}

function valueOf(expression: string, seed = 0): Promise<string> {
  return shown(`export const filterObservation = () => String(${expression});`, seed);
}

/** `body` stands on line 3. */
function failureIn(body: string) {
  return failureOf(
    shown(
      `interface Unused { a: string }\nexport function filterAction(action: object) {\n${body}\n}`,
    ),
  );
}

describe("modules", () => {
  test.each([
    `import type { State } from "./hooks"; export function filterObservation(t: string, s: State): string { return "ok"; }`,
    `export default { filterObservation: () => "ok" };`,
    `module.exports = { filterObservation() { console.log("unseen"); return "ok"; } };`,
    `enum Word { Ok = "ok" }\nexports.filterObservation = () => Word.Ok;`,
  ])("%s", async (source) => {
    expect(await shown(source)).toBe("ok");
  });

  test.each([
    ["function filterAction(action) { return action; }", "filterAction is not exported"],
    ["export function filter_action(action) { return action; }", "exports none of"],
    ["export const filterAction = 5;", "filterAction is not a function"],
  ])("%s is an error, not a Contract that does nothing", async (source, message) => {
    expect((await failureOf(shown(source))).message).toContain(message);
  });
});

describe("isolation", () => {
  test("there is nothing of the host", async () => {
    const names = ["process", "require", "fetch", "Buffer", "setTimeout", "WebAssembly", "std"];
    const probes = names.map((name) => `typeof ${name}`);
    const climbed = `Math.random.constructor("return typeof process")()`;
    expect(await valueOf(`[...new Set([${probes}, ${climbed}])]`)).toBe("undefined");
  });

  test("a static import fails at its line, and a dynamic one never delivers", async () => {
    const source = `\nimport fs from "node:fs";\nexport const filterObservation = () => fs.x;`;
    expect(await failureOf(shown(source))).toMatchObject({
      line: 2,
      remedy: expect.stringContaining("no modules"),
    });
    const dynamic = `let got = "nothing"; import("node:fs").then((fs) => { got = "fs"; });
      export const filterObservation = () => got;`;
    expect(await shown(dynamic)).toBe("nothing");
  });

  test("an episode finds nothing that an earlier one left", async () => {
    const count = "globalThis.seen = (globalThis.seen ?? 0) + 1";
    const first = await valueOf(count);
    expect(await valueOf(count)).toBe(first);
  });

  test("the clock stands still, and random numbers follow the seed", async () => {
    expect(await valueOf("[new Date().toISOString(), new Date().getHours()]")).toBe(
      "2025-01-01T00:00:00.000Z,0",
    );
    const [a, again, b] = await Promise.all([1, 1, 2].map((n) => valueOf("Math.random()", n)));
    expect(again).toBe(a);
    expect(b).not.toBe(a);
  });

  test("hooks that never end are stopped, while another episode goes on", async () => {
    const [healthy, ...failures] = await Promise.all([
      valueOf("1 + 1"),
      failureIn("while (true) {}"),
      failureIn("for (;;) { try { for (;;) {} } catch {} }"),
      failureIn(`/(a+)+$/.test("a".repeat(60) + "b");`),
      failureIn(`Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1);`),
    ]);
    expect(healthy).toBe("2");
    for (const failure of failures) {
      expect(failure).toMatchObject({ code: "hook-timeout", line: expect.toBeOneOf([2, 3]) });
    }
  });

  test.each([
    "const all = []; for (;;) all.push(new Uint8Array(1e7));",
    "const all = []; for (;;) all.push('x'.repeat(1e7) + all.length);",
  ])("%s runs out of memory", async (body) => {
    expect(await failureIn(body)).toMatchObject({ code: "hook-memory" });
  });
});

describe("faults point at their line", () => {
  test.each([
    [`throw new Error("boom");`, "hook-error", "filterAction failed: Error: boom.", 3],
    ["action.missing.trim();", "hook-error", "TypeError", 3],
    [`throw "text";`, "hook-error", '"text"', 2],
    ["return (function down() { return down() + 1; })();", "hook-error", "stack overflow", 3],
    ["return Promise.resolve(action);", "hook-error", "cannot be async", 2],
    ["return;", "hook-result", "filterAction returned nothing.", 2],
    [`return "ls";`, "hook-result", 'returned "ls"', 2],
    ["return { block: true, ...action };", "hook-result", "block", 2],
    [`return { cmd: "ls" };`, "hook-result", "cmd", 2],
    [`return { command: "x".repeat(9e6) };`, "hook-result", "over 8 MB", 2],
    ["return action +;", "hook-syntax", "does not compile", 3],
  ])("%s", async (body, code, message, line) => {
    expect(await failureIn(body)).toMatchObject({
      code,
      message: expect.stringContaining(message),
      file: expect.stringMatching(/hooks\.ts$/),
      line,
    });
  });
});

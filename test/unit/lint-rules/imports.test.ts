import path from "node:path";
import { Linter, type Rule } from "eslint";
import tseslint from "typescript-eslint";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../../scripts/lib/paths.mjs";
import { importCycles } from "../../../scripts/lint/import-cycles.mjs";
import { importDirection } from "../../../scripts/lint/import-direction.mjs";
import { tempFolder } from "../../support/workspace";

function complaints(rule: Rule.RuleModule, root: string, file: string, code: string): string[] {
  const config = {
    files: ["**/*.{ts,tsx}"],
    languageOptions: { parser: tseslint.parser },
    plugins: { ours: { rules: { rule } } },
    rules: { "ours/rule": "error" as const },
  };
  return new Linter({ cwd: root })
    .verify(code, config, path.join(root, file))
    .map(({ line, message }) => `${line}: ${message}`);
}

describe("the direction of imports", () => {
  const lint = (file: string, code: string) => complaints(importDirection, ROOT, file, code);

  test.each([
    'import { loadTask } from "../core/task/task";',
    'export { loadTask } from "../core/task/task";',
    'export * from "../core/task/task";',
    'await import("../core/task/task");',
    'import "../core/use-cases/../task/task";',
    'import "../core/proposers";',
  ])("a front end may not reach past the use cases: %s", (code) => {
    for (const file of ["extension/cli/a.ts", "extension/editor/a.ts"])
      expect(lint(file, code)).toEqual([expect.stringContaining("may call only")]);
  });

  test("a front end may call use cases, and take types from anywhere in the core", () => {
    const code = `import { lintTasks } from "../core/use-cases/authoring";
      import type { Task } from "../core/task/task";`;
    expect(lint("extension/cli/a.ts", code)).toEqual([]);
    expect(lint("extension/editor/a.ts", code)).toEqual([]);
  });

  const proposers = ["forge", "rigger", "evolve"];
  test.each(proposers)("%s imports what lies below the proposers, but no other", (from) => {
    const file = `extension/core/${from}/deep/a.ts`;
    expect(lint(file, 'import { a } from "../../propose/a";')).toEqual([]);
    for (const to of proposers.filter((other) => other !== from)) {
      expect(lint(file, `import type { A } from "../../${to}/a";`)).toEqual([
        expect.stringContaining("One proposer may not import another"),
      ]);
    }
  });

  test.each([
    ["extension/core/task/a.ts", 'import "../verify/check";', "may not import core/verify"],
    ["extension/core/propose/a.ts", 'import "../forge/write";', "may not import core/forge"],
    ["extension/core/task/a.ts", 'import "vscode";', "Only extension/editor"],
    ["extension/core/task/a.ts", 'import "../../cli/format";', "may not import extension/cli"],
    ["extension/cli/a.ts", 'import "../editor/app";', "may not import extension/editor"],
    ["webview/task/a.ts", 'import "../../extension/editor/pages/task";', "may call only"],
    ["extension/core/drawer/a.ts", 'import "../task/task";', "its place in CORE_LAYERS"],
  ])("%s may not %s", (file, code, expected) => {
    expect(lint(file, code)).toEqual([expect.stringContaining(expected)]);
  });
});

describe("import cycles", () => {
  function lint(code: string, others: Record<string, string>) {
    const root = tempFolder({ "a.ts": code, ...others });
    return complaints(importCycles, root, "a.ts", code);
  }

  test.each([
    'import { a } from "../a";',
    'import type { A } from "../a";',
    'export * from "../a";',
    'const load = () => import("../a");',
    'type A = import("../a").A;',
  ])("are found through other files, at the import that starts them: %s", (back) => {
    const others = { "leaf.ts": "", "b.tsx": 'import "./deep/c";', "deep/c.ts": back };
    expect(lint('import "./leaf";\nimport "./b";', others)).toEqual([
      expect.stringContaining("2: Import cycle: a.ts → b.tsx → deep/c.ts → a.ts."),
    ]);
  });

  test("are not seen in a diamond, a comment, or a cycle that the file only leads to", () => {
    const others = {
      "b.ts": 'import "./d";\n// import "./a";',
      "c.ts": 'import "./d";',
      "d.ts": 'import "./e";',
      "e.ts": 'import "./d";',
    };
    expect(lint('import "./b";\nimport "./c";', others)).toEqual([]);
  });
});

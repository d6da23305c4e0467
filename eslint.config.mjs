import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";
import { importCycles } from "./scripts/lint/import-cycles.mjs";
import { importDirection } from "./scripts/lint/import-direction.mjs";

export default defineConfig(
  globalIgnores([
    ".scratch/",
    "dist/",
    "samples/",
    "test/cases/",
    "test/fixtures/",
    "test-results/",
  ]),
  js.configs.recommended,
  tseslint.configs.strict,
  {
    languageOptions: { globals: globals.node },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-unused-vars": [
        "error",
        { argsIgnorePattern: "^_", ignoreRestSiblings: true },
      ],
    },
  },
  {
    name: "source",
    files: ["{extension,webview,scripts}/**/*.{ts,tsx,mjs}"],
    extends: [tseslint.configs.strictTypeCheckedOnly],
    languageOptions: {
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
    },
    plugins: {
      envwright: { rules: { "import-cycles": importCycles, "import-direction": importDirection } },
    },
    rules: {
      "envwright/import-cycles": "error",
      "envwright/import-direction": "error",
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": [
        "error",
        { allowAny: false, allowNullish: false, allowRegExp: false },
      ],
    },
  },
  {
    name: "return types",
    files: ["{extension,webview,scripts}/**/*.{ts,tsx}"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  {
    name: "lazy packages",
    files: ["extension/**/*.ts"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          // ws is an ES module, and of the other two only the default is used.
          selector:
            "ImportExpression[source.value=/^(?!\\.|node:|ws$|dockerode$|proper-lockfile$)/]",
          message:
            "In the built parts, a CommonJS package has only a default export here. Re-export it from a file, and import that.",
        },
      ],
    },
  },
  {
    name: "worded remedies",
    files: ["extension/{cli,editor}/**/*.ts"],
    ignores: ["extension/cli/remedies.ts", "extension/editor/ui/failures.ts"],
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            {
              group: ["**/use-cases/common"],
              importNames: ["describeFailure"],
              message: "This one leaves out the action. Use the front end's own.",
            },
          ],
        },
      ],
    },
  },
  {
    name: "notes of checks",
    // scripts/build/check-versions.mjs reads the label `NOTE:`.
    files: ["extension/core/verify/**/*.ts"],
    rules: { "no-unused-labels": "off" },
  },
  {
    name: "tests",
    files: ["test/**"],
    // A wrong assertion fails the test, which is what a test is for.
    rules: { "@typescript-eslint/no-non-null-assertion": "off" },
  },
);

// The ESLint rule that keeps the architecture's imports pointing one way.
import path from "node:path";
import { ROOT } from "../lib/paths.mjs";

/** Each folder of the core may import the ones before it. */
const CORE_LAYERS = [
  "errors",
  "util",
  "files",
  "workspace",
  "task",
  "sandbox",
  "environment",
  "harness",
  "model",
  "policy",
  "runs",
  "harbor",
  "rollout",
  "verify",
  "review",
  "propose",
  "forge",
  "rigger",
  "evolve",
  "repair",
  "datasets",
  "training",
  "batch",
  "assist",
  "setup",
  "proposers",
  "use-cases",
];

/** These lie side by side: what they share is in `propose`. */
const PROPOSERS = ["forge", "rigger", "evolve", "repair"];

/** Packages that only one place may import. */
const PACKAGE_OWNERS = {
  vscode: "extension/editor",
  "@vscode/webview-ui-toolkit": "webview/shared/ui/controls.tsx",
};

/** What each part may import from outside itself, in full or for its types alone. */
const PARTS = [
  { folder: "extension/core", code: [], types: [] },
  { folder: "extension/cli", code: ["extension/core/use-cases"], types: ["extension/core"] },
  {
    folder: "extension/editor",
    code: ["extension/core/use-cases", "webview/shared"],
    types: ["extension/core", "webview"],
  },
  {
    folder: "webview",
    code: [
      "extension/core/forge/components/wording",
      "extension/core/runs/wording",
      "extension/core/batch/wording",
      "extension/core/review/proposals/wording",
      "extension/core/util/read-number",
      "extension/core/task/titles",
      "extension/core/verify/results/waived",
    ],
    types: ["extension/core", "extension/editor"],
  },
];

/** @param {string} file @param {string} folder */
const isWithin = (file, folder) => file === folder || file.startsWith(`${folder}/`);

/** @param {string} specifier @param {string} importer */
function packageProblem(specifier, importer) {
  const [name, owner] =
    Object.entries(PACKAGE_OWNERS).find(([name]) => isWithin(specifier, name)) ?? [];
  if (!name || !owner || isWithin(importer, owner)) return undefined;
  return `Only ${owner} may import ${name}.`;
}

/** @param {string} target @param {string} importer @param {boolean} typesOnly */
function partProblem(target, importer, typesOnly) {
  const from = PARTS.find((part) => isWithin(importer, part.folder));
  const to = PARTS.find((part) => isWithin(target, part.folder));
  if (!from || !to || from === to) return undefined;
  if (from.code.some((folder) => isWithin(target, folder))) return undefined;
  if (!from.types.includes(to.folder)) return `${from.folder} may not import ${to.folder}.`;
  if (typesOnly) return undefined;
  return `${from.folder} may call only ${from.code.join(" and ")}. The rest needs "import type".`;
}

/** @param {string} target @param {string} importer */
function layerProblem(target, importer) {
  const from = /^extension\/core\/([^/]+)\//.exec(importer)?.[1];
  const to = /^extension\/core\/?([^/]*)/.exec(target)?.[1];
  if (from === undefined || to === undefined || from === to) return undefined;
  if (!CORE_LAYERS.includes(from)) {
    return `Give core/${from} its place in CORE_LAYERS, in scripts/lint/import-direction.mjs.`;
  }
  if (PROPOSERS.includes(from) && PROPOSERS.includes(to)) {
    return `One proposer may not import another. Move what they share to core/propose.`;
  }
  const earlier = CORE_LAYERS.slice(0, CORE_LAYERS.indexOf(from));
  if (earlier.includes(to)) return undefined;
  return `core/${from} may not import core/${to}. Layers before it: ${earlier.join(", ") || "none"}.`;
}

/** @typedef {{ source?: import("estree").Node | null, importKind?: string, exportKind?: string }} Import */

/** @type {import("eslint").Rule.RuleModule} */
export const importDirection = {
  meta: { type: "problem", schema: [] },
  create(context) {
    const importer = path.relative(ROOT, context.filename).replaceAll(path.sep, "/");

    /** @param {Import["source"]} source @param {boolean} typesOnly */
    function check(source, typesOnly) {
      if (source?.type !== "Literal" || typeof source.value !== "string") return;
      const target = path.posix.join(path.posix.dirname(importer), source.value);
      const message = source.value.startsWith(".")
        ? (partProblem(target, importer, typesOnly) ?? layerProblem(target, importer))
        : packageProblem(source.value, importer);
      if (message) context.report({ node: source, message });
    }

    /** @param {Import} node */
    const checkImport = (node) =>
      check(node.source, (node.importKind ?? node.exportKind) === "type");

    return {
      ImportDeclaration: checkImport,
      ImportExpression: checkImport,
      ExportNamedDeclaration: checkImport,
      ExportAllDeclaration: checkImport,
      TSImportType: (/** @type {Import} */ node) => check(node.source, true),
    };
  },
};

// The ESLint rule that forbids import cycles between files. Type-only and lazy imports count too.
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

const ENDINGS = ["", ".ts", ".tsx"];

/** How long a file's imports are remembered: one run of ESLint, but not a day in an editor. */
const CACHE_MS = 30_000;

/** @type {Map<string, { readAt: number, targets: string[] }>} */
const cache = new Map();

/** The files of this repository that `text` imports. @param {string} file @param {string} text */
function importsIn(file, text) {
  return ts.preProcessFile(text).importedFiles.flatMap(({ fileName, pos }) => {
    if (!fileName.startsWith(".")) return [];
    const target = ENDINGS.map((ending) => path.resolve(file, "..", fileName + ending)).find(
      (candidate) => fs.statSync(candidate, { throwIfNoEntry: false })?.isFile(),
    );
    return target ? [{ target, position: pos }] : [];
  });
}

/** @param {string} file */
function targetsOf(file) {
  const known = cache.get(file);
  if (known && Date.now() - known.readAt < CACHE_MS) return known.targets;
  const targets = importsIn(file, fs.readFileSync(file, "utf8")).map(({ target }) => target);
  cache.set(file, { readAt: Date.now(), targets });
  return targets;
}

/** The shortest chain of imports from `start` to `goal`. @param {string} start @param {string} goal */
function chainOfImports(start, goal) {
  const chains = new Map([[start, [start]]]);
  // A Map's loop also visits what is added on the way, which makes this a breadth-first search.
  for (const [file, chain] of chains) {
    if (file === goal) return chain;
    for (const target of targetsOf(file)) {
      if (!chains.has(target)) chains.set(target, [...chain, target]);
    }
  }
  return undefined;
}

/** Each import in `text` that leads back to `file`. @param {string} file @param {string} text */
export function cyclesIn(file, text) {
  return importsIn(file, text).flatMap(({ target, position }) => {
    const chain = chainOfImports(target, file);
    return chain ? [{ position, chain: [file, ...chain] }] : [];
  });
}

/** @type {import("eslint").Rule.RuleModule} */
export const importCycles = {
  meta: { type: "problem", schema: [] },
  create: (context) => ({
    Program() {
      const { filename, sourceCode } = context;
      for (const { position, chain } of cyclesIn(filename, sourceCode.text)) {
        const names = chain.map((file) => path.relative(path.dirname(filename), file));
        context.report({
          loc: sourceCode.getLocFromIndex(position),
          message: `Import cycle: ${names.join(" → ")}. Move what they share to a file below both.`,
        });
      }
    },
  }),
};

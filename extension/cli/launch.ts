// Starts the command line from the cache of its compiled code. Parsing its parts anew would take
// longer than a short episode does.
import { readFileSync } from "node:fs";
import path from "node:path";
import { CodeCache } from "./code-cache";

const ENTRY = "./commands.js";
const PART = /^\.\/[\w-]+\.js$/;

const cache = new CodeCache(path.join(__dirname, ENTRY));
const parts = new Map<string, { exports: unknown }>();
const requireOther: (id: string) => unknown = require;

function load(id: string): unknown {
  if (!PART.test(id)) return requireOther(id);
  const known = parts.get(id);
  if (known) return known.exports;
  const file = path.join(__dirname, id);
  const source = `(function (require, module, exports, __filename, __dirname) {${readFileSync(file, "utf8")}\n})`;
  const start = cache.compile(source, file).runInThisContext() as (...scope: unknown[]) => void;
  const part = { exports: {} };
  parts.set(id, part);
  start(load, part, part.exports, file, __dirname);
  return part.exports;
}

process.once("exit", () => cache.save());
load(ENTRY);

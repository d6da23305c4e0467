// Starts the command line from V8's cache of its compiled code. Parsing the bundle anew would
// take longer than a short episode does.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { Script } from "node:vm";

const bundle = path.join(__dirname, "commands.js");

/** V8 tells sources apart by their length alone, so the cache begins with the bundle's stamp. */
const { size, mtimeMs, ctimeMs } = statSync(bundle);
const stamp = Buffer.from(JSON.stringify([size, mtimeMs, ctimeMs, process.version]));

function cacheFile(): string {
  const home =
    process.env.XDG_CACHE_HOME ?? process.env.LOCALAPPDATA ?? path.join(homedir(), ".cache");
  const name = createHash("sha256").update(bundle).digest("hex").slice(0, 16);
  return path.join(home, "envwright", "code", name);
}

function readCache(): Buffer | undefined {
  try {
    const cache = readFileSync(cacheFile());
    return cache.subarray(0, stamp.length).equals(stamp) ? cache.subarray(stamp.length) : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(script: Script): void {
  try {
    const file = cacheFile();
    mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, Buffer.concat([stamp, script.createCachedData()]));
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // Without a cache, the next start is only slower.
  }
}

const cachedData = readCache();
const source = `(function (require, module, exports, __filename, __dirname) {${readFileSync(bundle, "utf8")}\n})`;
const script = new Script(source, { filename: bundle, cachedData });
// At the end, the cache also has the functions that were compiled on the way.
if (!cachedData || script.cachedDataRejected) process.once("exit", () => writeCache(script));
const start = script.runInThisContext() as (...scope: unknown[]) => void;
start(require, module, {}, bundle, __dirname);

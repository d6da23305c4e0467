// V8's compiled code for the parts of the command line, kept from one start to the next.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { deserialize, serialize } from "node:v8";
import { Script } from "node:vm";
import { cacheFile } from "../core/use-cases/user-cache";

export class CodeCache {
  private readonly file: string;
  private readonly stamp: Buffer;
  private readonly stored: Map<string, Buffer>;
  private readonly compiled = new Map<string, Script>();

  /** `entry` is written anew whenever any part is. */
  constructor(entry: string) {
    this.file = cacheFile("code", entry);
    // V8 tells sources apart by their length alone, so the cache begins with the entry's stamp.
    const { size, mtimeMs, ctimeMs } = statSync(entry);
    this.stamp = Buffer.from(JSON.stringify([size, mtimeMs, ctimeMs, process.version]));
    this.stored = this.read();
  }

  compile(source: string, filename: string): Script {
    const cachedData = this.stored.get(filename);
    const script = new Script(source, { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) this.compiled.set(filename, script);
    return script;
  }

  /** Call it last, so that the cache also has the functions that were compiled on the way. */
  save(): void {
    if (!this.compiled.size) return;
    for (const [name, script] of this.compiled) this.stored.set(name, script.createCachedData());
    try {
      const draft = `${this.file}.${process.pid}`;
      mkdirSync(path.dirname(draft), { recursive: true, mode: 0o700 });
      writeFileSync(draft, Buffer.concat([this.stamp, serialize(this.stored)]));
      renameSync(draft, this.file);
    } catch {
      // Without a cache, the next start is only slower.
    }
  }

  private read(): Map<string, Buffer> {
    try {
      const bytes = readFileSync(this.file);
      const isCurrent = bytes.subarray(0, this.stamp.length).equals(this.stamp);
      if (isCurrent) return deserialize(bytes.subarray(this.stamp.length)) as Map<string, Buffer>;
    } catch {
      // It is missing or damaged, and will be written anew.
    }
    return new Map();
  }
}

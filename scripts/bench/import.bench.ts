// The peak memory of `envwright import`, for a tenth of a large dataset and for the whole.
// ENVWRIGHT_BENCH_TASKS gives another size.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { gzipSync } from "node:zlib";
import { parquetWriteFile } from "hyparquet-writer";
import tar from "tar-stream";
import { type Measurement, time } from "./measure";
import { execute, inTempFolder } from "./scene";

const TASKS = Number(process.env.ENVWRIGHT_BENCH_TASKS ?? 100_000);
const SAMPLE = 20;
/** Not `maxRSS`, which a child inherits from this process. */
const REPORT_PEAK = `import fs from "node:fs"; process.on("exit", () => console.error(fs.readFileSync("/proc/self/status", "utf8")));`;

/** About 4 KB that do not compress. */
function filesOf(index: number): [string, Buffer | string][] {
  return [
    ["task.toml", ""],
    ["instruction.md", `Task ${index}.\n`],
    ["environment/data", randomBytes(4000)],
  ];
}

async function writeTar(file: string, count: number): Promise<void> {
  const pack = tar.pack();
  const written = pipeline(pack, fs.createWriteStream(file));
  for (let index = 0; index < count; index++) {
    for (const [name, content] of filesOf(index))
      await new Promise((done) => pack.entry({ name: `task-${index}/${name}` }, content, done));
  }
  pack.finalize();
  await written;
}

/** In one row group, as pyarrow writes it. */
async function writeParquet(filename: string, count: number): Promise<void> {
  const [paths, archives] = [[] as string[], [] as Buffer[]];
  for (let index = 0; index < count; index++) {
    const pack = tar.pack();
    for (const [name, content] of filesOf(index)) pack.entry({ name }, content);
    pack.finalize();
    paths.push(`task-${index}`);
    archives.push(Buffer.from(Uint8Array.from(gzipSync(await buffer(pack), { level: 1 })).buffer));
  }
  const columnData = [
    { name: "path", data: paths, type: "STRING", encoding: "PLAIN" },
    { name: "task_binary", data: archives, type: "BYTE_ARRAY", encoding: "PLAIN" },
  ] as const;
  parquetWriteFile({
    filename,
    columnData: [...columnData],
    rowGroupSize: count,
    codec: "UNCOMPRESSED",
  });
}

async function measure(
  root: string,
  name: string,
  args: string[],
  count: number,
): Promise<Measurement[]> {
  const cli = path.join(path.dirname(process.argv[1] ?? ""), "cli.js");
  const command = ["--import", `data:text/javascript,${REPORT_PEAK}`, cli, "import", ...args];
  let peakMb = NaN;
  const seconds = await time(1, async () => {
    const { stdout, stderr } = await execute(process.execPath, command, {
      cwd: root,
      maxBuffer: 1024 ** 3,
    });
    if (!stdout.includes(`\n${count} tasks imported, 0 skipped.`))
      throw new Error(stdout.slice(-500));
    peakMb = (Number(/^VmHWM:\s*(\d+)/m.exec(stderr)?.[1]) * 1024) / 1e6;
  });
  fs.rmSync(path.join(root, "tasks"), { recursive: true });
  return [
    { name, samples: seconds, unit: "s" },
    { name: `${name}: peak memory`, samples: [peakMb], unit: "MB", target: 400 },
  ];
}

export function run(): Promise<Measurement[]> {
  return inTempFolder(async (root) => {
    const results: Measurement[] = [];
    for (const [kind, write] of Object.entries({ tar: writeTar, parquet: writeParquet })) {
      const file = path.join(root, `set.${kind}`);
      for (const count of [Math.ceil(TASKS / 10), TASKS]) {
        await write(file, count);
        results.push(...(await measure(root, `Import ${count} tasks from ${kind}`, [file], count)));
      }
      const name = `Sample ${SAMPLE} of ${TASKS} tasks from ${kind}`;
      results.push(...(await measure(root, name, [file, "--sample", String(SAMPLE)], SAMPLE)));
      fs.rmSync(file);
    }
    return results;
  });
}

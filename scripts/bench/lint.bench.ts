import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { lintTask } from "../../extension/core/task/lint/lint";
import { TEMPLATES } from "../../extension/core/task/templates/templates";
import { type Measurement, median, time } from "./measure";

/** Half of the files are inputs in the image and half are answers, all of one size: the worst case. */
function writeTask(folder: string, count: number): void {
  const files: Record<string, string> = {
    ...Object.values(TEMPLATES)[0]?.files,
    "environment/Dockerfile": "FROM python:3.13-slim\nCOPY data /app/data\n",
  };
  for (let index = 0; index < count / 2; index++) {
    const number = String(index).padStart(6, "0");
    files[`environment/data/${number}.txt`] = `in ${number}\n`;
    files[`tests/expected/${number}.txt`] = `ok ${number}\n`;
  }
  for (const [file, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), text);
  }
}

async function timeLint(count: number): Promise<number[]> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-bench-"));
  try {
    writeTask(folder, count);
    return await time(3, () => lintTask(folder));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

export async function run(): Promise<Measurement[]> {
  const [small, large] = [await timeLint(5000), await timeLint(50_000)];
  return [
    { name: "Lint a task with 5,000 files", samples: small, unit: "s" },
    { name: "With 50,000", samples: large, unit: "s", target: 12 * median(small) },
  ];
}

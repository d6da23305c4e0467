import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { REPOSITORY, taskFiles, tempFolder } from "../support/workspace";

// The variables of the npm that runs these tests would point the inner one back at the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(config_local_prefix|package_|lifecycle_)/i.test(name),
  ),
);

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
}

/** A repository of the checkout as it is now, with nothing built or installed. */
async function freshClone(): Promise<string> {
  const clone = tempFolder();
  const listed = await run(
    REPOSITORY,
    "git",
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  );
  for (const file of listed
    .split("\0")
    .filter((name) => name && fs.existsSync(path.join(REPOSITORY, name)))) {
    fs.cpSync(path.join(REPOSITORY, file), path.join(clone, file), { verbatimSymlinks: true });
  }
  await run(clone, "git", "init", "-q");
  await run(clone, "git", "add", "-A");
  await run(
    clone,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.org",
    "commit",
    "-qm",
    "All",
  );
  return clone;
}

async function tarballOf(clone: string): Promise<string> {
  await run(clone, "npm", "pack");
  return path.join(
    clone,
    fs.readdirSync(clone).find((name) => name.endsWith(".tgz"))!,
  );
}

test.each([
  ["npm pack", tarballOf],
  ["a git URL", async (clone: string) => `git+${pathToFileURL(clone).href}`],
])("installed from %s, the command line does its main job", async (_name, sourceOf) => {
  const root = tempFolder({ "package.json": "{}", ...taskFiles("tasks/product") });
  await run(root, "npm", "install", await sourceOf(await freshClone()));
  const envwright = async (...args: string[]) =>
    JSON.parse(await run(root, "node_modules/.bin/envwright", ...args, "--json"));

  expect((await envwright("verify", "tasks")).tasks[0].verdict).toBe("gold");
  expect(
    (await envwright("run", "tasks", "--policy", "simulated:1", "-n", "2")).tasks[0].passRate,
  ).toBe(1);
  expect((await envwright("plan", "--policy", "simulated:1")).choices[0].projection).toBe(
    "increase",
  );
  const { proposals } = await envwright(
    "rig",
    "tasks/product",
    "--policy",
    "simulated:1",
    "--preset",
    "cheap",
  ).catch((error) => JSON.parse(error.stdout));
  expect(fs.existsSync(path.resolve(root, proposals[0].folder))).toBe(true);
});

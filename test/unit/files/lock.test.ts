import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as esbuild from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { withLock } from "../../../extension/core/files/lock";
import { FOR_NODE } from "../../../scripts/build/bundles.mjs";
import { REPOSITORY, tempFolder } from "../../support/workspace";

/** A process, bundled as the product is, that holds the lock until `release` resolves. */
async function holder(folder: string, release: string) {
  const contents = `
    import { withLock } from "./extension/core/files/lock";
    const stopped = new Promise((resolve) => process.once("SIGINT", resolve));
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    setInterval(() => undefined, 1000);
    withLock(${JSON.stringify(folder)}, async () => { console.log("held"); await ${release}; })
      .then(() => "done", (error) => error.failure.code)
      .then((end) => { console.log(end); process.exit(); });`;
  const outfile = path.join(tempFolder(), "holder.js");
  const stdin = { contents, resolveDir: REPOSITORY };
  await esbuild.build({ ...FOR_NODE, stdin, bundle: true, outfile });
  const child = spawn(process.execPath, [outfile]);
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  let output = "";
  child.stdout.on("data", (chunk: Buffer) => (output += chunk.toString()));
  return { child, end: once(child, "close").then(() => output.trim()) };
}

/** Stands in for waiting until the lock is stale. */
function age(folder: string): void {
  const past = new Date(Date.now() - 60_000);
  fs.utimesSync(path.join(folder, ".lock"), past, past);
}

test("callers take turns, also after one has failed, and leave nothing behind", async () => {
  const folder = tempFolder();
  await expect(withLock(folder, () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  let count = 0;
  const increment = async () => {
    const seen = count;
    await sleep(2);
    count = seen + 1;
  };
  await Promise.all(Array.from({ length: 8 }, () => withLock(folder, increment)));
  expect(count).toBe(8);
  expect(fs.readdirSync(folder)).toEqual([]);
});

test("a lock whose holder was killed is taken over", async () => {
  const folder = tempFolder();
  const { child, end } = await holder(folder, "stopped");
  child.kill("SIGKILL");
  await end;
  age(folder);
  expect(await withLock(folder, async () => "mine")).toBe("mine");
});

test("Ctrl-C lets a holder finish its clean-up, and the next caller waits for that", async () => {
  const folder = tempFolder();
  const marker = path.join(folder, "cleaned");
  const cleanUp = `require("fs").writeFileSync(${JSON.stringify(marker)}, "")`;
  const { child, end } = await holder(
    folder,
    `stopped.then(() => sleep(50)).then(() => ${cleanUp})`,
  );
  const next = withLock(folder, async () => fs.existsSync(marker));
  child.kill("SIGINT");
  expect([await end, await next]).toEqual(["done", true]);
});

test("a holder that stalled and was overtaken fails, and leaves the new lock alone", async () => {
  const folder = tempFolder();
  const { child, end } = await holder(folder, "stopped.then(() => sleep(1500))");
  child.kill("SIGSTOP");
  age(folder);
  await withLock(folder, async () => {
    child.kill("SIGCONT");
    child.kill("SIGINT");
    expect(await end).toBe("lock-lost");
    expect(fs.readdirSync(folder)).toEqual([".lock"]);
  });
});

test("the lock file that an earlier release left behind is taken over", async () => {
  const folder = tempFolder({ ".lock": "4242" });
  age(folder);
  expect(await withLock(folder, async () => "mine")).toBe("mine");
  expect(fs.readdirSync(folder)).toEqual([]);
});

test("a folder that is missing is an error at once, and not a wait", async () => {
  const missing = path.join(tempFolder(), "gone");
  await expect(withLock(missing, async () => 1)).rejects.toMatchObject({ code: "ENOENT" });
});

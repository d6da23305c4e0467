import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { readJob } from "../../extension/core/runs/jobs/jobs";
import { hashTask } from "../../extension/core/task/hash";
import { runCli } from "../support/cli";
import { addOddFiles, commitAll, importInto, tasksNamed } from "../support/datasets";
import { PEER_ENV, peer, pyarrowFolder } from "../support/peers";
import { taskFiles, tempFolder } from "../support/workspace";
import { runHarbor } from "./harbor";

function pyarrow(...args: string[]): string {
  const script = path.join(import.meta.dirname, "python/parquet_rows.py");
  const env = { ...PEER_ENV, PYTHONPATH: pyarrowFolder() };
  return execFileSync(peer("python"), [script, ...args], { env, encoding: "utf8" });
}

test("what pyarrow writes is imported with the same hashes, whatever its options", async () => {
  const names = [..."abcdefg"];
  const root = tempFolder(tasksNamed("set", ...names));
  addOddFiles(path.join(root, "set/c"));
  const smallPages = { write_batch_size: 2, data_page_size: 1, dictionary_pagesize_limit: 1 };
  const variants = [
    {},
    { compression: "none", use_dictionary: false, row_group_size: 3 },
    { compression: "zstd", ...smallPages },
    { compression: "gzip", data_page_version: "2.0", ...smallPages },
    { compression: "brotli", use_dictionary: false, column_encoding: "DELTA_BYTE_ARRAY" },
    { compression: "lz4", write_page_index: true },
  ];
  const files = variants.map((options, index) => [path.join(root, `${index}.parquet`), options]);
  pyarrow("write", path.join(root, "set"), JSON.stringify(Object.fromEntries(files)));
  const hashesIn = (folder: string) =>
    Promise.all(names.map((name) => hashTask(path.join(root, folder, name))));
  for (const [index, options] of variants.entries()) {
    await importInto(root, `${index}.parquet`, { out: `out-${index}` });
    expect(await hashesIn(`out-${index}`), JSON.stringify(options)).toEqual(await hashesIn("set"));
  }
});

test("a task goes from git to a parquet file that pyarrow reads and Harbor runs", async () => {
  const [repository, root, outside] = [tempFolder(taskFiles("set/a")), tempFolder(), tempFolder()];
  commitAll(repository);
  expect(
    (await runCli(root, ["import", `${pathToFileURL(repository).href}#main:set`])).status,
  ).toBe(0);
  const file = path.join(outside, "set.parquet");
  const exported = await runCli(root, ["export", "--verify", "--out", file, "--json"]);
  expect(exported.json()).toMatchObject({ exported: ["tasks/a"], warnings: [] });
  expect(JSON.parse(pyarrow("read", file, path.join(outside, "set")))).toMatchObject({
    columns: { path: "string", task_binary: "binary" },
    manifest: { tasks: [{ folder: "a", verdict: "gold" }] },
  });
  const job = await readJob(
    await runHarbor([path.join(outside, "set")], ["oracle"], outside, "datasets"),
  );
  expect(job.trials.map(({ reward, failure }) => reward ?? failure)).toEqual([1]);
});

test("Harbor fetches a sample of a dataset in its registry, and the commit is recorded", async () => {
  const repository = tempFolder(tasksNamed("set", "a", "b", "c"));
  const commit = commitAll(repository);
  const git_url = pathToFileURL(repository).href;
  const tasks = [..."abc"].map((name) => ({
    name,
    git_url,
    git_commit_id: null,
    path: `set/${name}`,
  }));
  // The two requests that Harbor's client makes of the registry's database.
  const registry = http.createServer(async (request, response) => {
    const isKnown = (request.url! + (await text(request))).includes("toy");
    const answer =
      request.method === "GET" ? [{ version: "1.0" }] : { name: "toy", version: "1.0", tasks };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify(isKnown ? answer : []));
  });
  await once(registry.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void registry.close());
  const env = {
    ...{ ...PEER_ENV, ENVWRIGHT_HARBOR: peer("harbor"), HOME: tempFolder() },
    HARBOR_SUPABASE_URL: `http://127.0.0.1:${(registry.address() as AddressInfo).port}`,
  };
  const root = tempFolder();
  const result = (
    await runCli(root, ["import", "harbor:toy", "--sample", "2", "--json"], env)
  ).json();
  expect(result).toMatchObject({
    source: { address: "harbor:toy", revision: "1.0", tasks: 3 },
    imported: { length: 2 },
  });
  const first = result.imported[0].path;
  expect(await hashTask(path.join(root, first))).toEqual(
    await hashTask(path.join(repository, "set", path.basename(first))),
  );
  expect(fs.readFileSync(path.join(root, "tasks/.envwright-import.jsonl"), "utf8")).toContain(
    commit,
  );
  expect((await runCli(root, ["import", "harbor:missing"], env)).stderr).toContain(
    "Dataset missing not found",
  );
});

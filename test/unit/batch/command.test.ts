import fs from "node:fs";
import { expect, test } from "vitest";
import { writeBatchReport } from "../../../extension/core/use-cases/batch";
import { decideOn } from "../../../extension/core/use-cases/review";
import { couldNotJudge } from "../../../extension/core/verify/check";
import { batchOf, distinctTask, finds, SET_E } from "../../support/batch";
import { runCli } from "../../support/cli";

const GIT = { "task.toml": '[metadata]\ntags = ["git"]\n' };

test("review sums up a large batch in a screenful, and its JSON keeps every task", async () => {
  const { root } = await batchOf(
    ...Array.from({ length: 60 }, (_, index) => distinctTask(`t${index}`, SET_E)),
  );
  const { stdout } = await runCli(root, ["review"]);
  expect(stdout.split("\n").length).toBeLessThan(40);
  expect(stdout).toMatch(/\(warn, 60 tasks\)[^]*And 40 more[^]*Funnel: 60 received[^]*60 waiting/);
  expect((await runCli(root, ["review", "--json"])).json().tasks).toHaveLength(60);
  expect((await runCli(root, ["review", "--json", "--limit", "2"])).json()).toMatchObject({
    tasks: [{ path: "t0" }, { path: "t1" }],
    summary: { total: 60, matched: 60 },
  });
});

test("the filters pick what is listed, reported and decided", async () => {
  const { root, workspace } = await batchOf(
    distinctTask("one/a", SET_E),
    distinctTask("two/a", GIT),
    distinctTask("two/b", { ...GIT, ...SET_E }),
    distinctTask("two/c", SET_E),
  );
  const cli = async (...args: string[]) =>
    (await runCli(root, ["review", ...args, "--json"])).json();
  expect(await cli("two", "--since", "one", "--tag", "git", "--report", "r.html")).toMatchObject({
    tasks: [{ delivered: { change: "fixed" } }, { delivered: { change: "newly-wrong" } }],
    summary: { total: 3, matched: 2 },
    comparison: { added: 2 },
  });
  const report = fs.readFileSync(workspace.resolve("r.html"), "utf8");
  expect(report).toMatch(/2 of 3 tasks, with tag git[^]*Newly wrong[^]*<summary>b /);
  expect(report).not.toContain("<summary>c ");

  expect((await cli("reject", ".", "--tag", "gut")).error.message).toContain("has tag gut");
  expect((await runCli(root, ["review", "reject", ".", "--tag", ""])).status).toBe(2);
  expect((await cli("--change", "fixed")).error.remedy).toContain("--since");
  expect((await cli("reject", ".", "--tag", "git", "--quality", "broken")).tasks).toEqual([
    { path: "two/b", decision: "rejected" },
  ]);
});

test("in the report, text from tasks stays text, and nothing is of this machine", async () => {
  const hostile = `</pre><script>alert(1)</script><img src="x" onerror='alert(1)'>`;
  const name = `"><svg onload=alert(1)>\u202e`;
  const { workspace, root, read, store } = await batchOf(
    distinctTask(name, { "task.toml": `[metadata]\ntags = [${JSON.stringify(hostile)}]\n` }),
    distinctTask("offline"),
  );
  const texts = { message: hostile, evidence: hostile, fix: hostile, file: hostile };
  await store(name, { mutants: finds("mutant-cut", { ...texts, script: `${hostile};` }) });
  await store("offline", {
    build: couldNotJudge({ code: "no-engine", message: root, remedy: "" }),
  });
  await decideOn(workspace, { paths: [name], decision: "rejected", note: hostile });
  await writeBatchReport(workspace, await read(), { out: "out/report.html" });
  const report = fs.readFileSync(workspace.resolve("out/report.html"), "utf8");
  expect(report).not.toMatch(/<(script|img|svg|link)|href="[^#]|url\(|\u202e/);
  expect(report.split("&#60;script&#62;alert(1)").length).toBeGreaterThan(7);
  expect(report).toContain("default-src &#39;none&#39;");
  expect(report).toContain("could not fully judge 1 task");
  expect(report).not.toContain(root);
});

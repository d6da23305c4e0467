import { describe, expect, it } from "vitest";
import { readRatesFile } from "../../../extension/core/forge/plan/rates-file";
import { gatherSeeds } from "../../../extension/core/forge/plan/seeds";
import { findTasks } from "../../../extension/core/task/discover";
import { Runtime } from "../../../extension/core/environment/runtime";
import { verifyTask } from "../../../extension/core/verify/verify";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { copyFromRepository, taskFiles, tempFolder, writeFiles } from "../../support/workspace";

async function seedsOf(workspace: Workspace) {
  const folders = await findTasks(workspace.resolve("tasks"));
  const { seeds } = await gatherSeeds(workspace, { folders }, silentOperation());
  return Object.fromEntries(seeds.map((seed) => [seed.task, seed]));
}

describe("a rates file", () => {
  const read = (content: string | Buffer) =>
    readRatesFile(`${tempFolder({ rates: content })}/rates`, "rates");

  it.each([
    'task,passRate,skills\ncafé,0.75,"git,sql"\nnew,,\n',
    "\uFEFFsep=;\r\nTask;Pass Rate;Skills\r\ncafé;0,75;git, sql\r\n;;\r\nnew;#N/A;\r\n",
    "Rates of May\n\nskills\tpass_rate (%)\ttask\ngit|sql\t75\tcafe\u0301\n\t\tnew\n",
    Buffer.from("task,passRate,skills\ncafé,6/8,git sql\nnew,n/a,\n", "latin1"),
    "```csv\ntask,passRate,skills\ncafé,75%,git;sql\nnew\n```\n",
    '[{"task": "café", "passRate": 0.75, "skills": ["git", "sql"]}, {"task": "new", "passRate": null}]',
  ])("is read however it was saved (%#)", async (content) => {
    expect(await read(content)).toEqual([
      { task: "café", passRate: 0.75, skills: ["git", "sql"] },
      { task: "new" },
    ]);
  });

  it.each([
    ["task,passRate\na,0.5\nb,75\n", 'b has the pass rate "75"', 3],
    ["task,passRate\na,0,5\n", "more cells than the header", 2],
    ["task,passRate\na,0.5\na,1\n", "listed twice", 3],
    ["name,score\na,0.5\n", "No header row", undefined],
  ])("is refused with the cause and the line (%#)", async (content, cause, line) => {
    const { failure } = await read(content).catch((error) => error);
    expect([failure.message, failure.line]).toEqual([expect.stringContaining(cause), line]);
  });

  it("has no task in the total that a spreadsheet adds", async () => {
    expect(await read("task,passRate\ntotal,1\nb,0.5\nTotal,1.5\n")).toMatchObject([
      { task: "total" },
      { task: "b" },
    ]);
  });

  it("is enough for envwright plan", async () => {
    const root = tempFolder({ "r.csv": "task,passRate,skills\nA,0.5,\nB,0,system_admin\n" });
    const args = "plan --rates r.csv --count 1 --json --max-slack 0.2 --cover".split(" ");
    expect((await runCli(root, [...args, "system_admin=1"])).json()).toMatchObject({
      optimal: true,
      choices: [{ task: "B", projection: "reduce", direction: "depth", predicted: 0.25 }],
    });
    const infeasible = await runCli(root, [...args, "system_admin=2"]);
    expect(infeasible.status).toBe(2);
    expect(infeasible.stdout).toContain("system_admin");
  });
});

it("tags are whole words with their line, unless a person has set them", async () => {
  const root = tempFolder({
    ...taskFiles("tasks/found", { "instruction.md": "A digit was used.\nAsk Git.\n" }),
    ...taskFiles("tasks/own", { "task.toml": '[metadata.envwright]\nskills = ["SQL"]\n' }),
    ...taskFiles("tasks/set"),
    "envwright.toml": '[forge.skills]\nset = ["juggling"]\n',
  });
  expect(await seedsOf(await Workspace.open(root))).toMatchObject({
    found: { skills: [{ skill: "git", evidence: { file: "instruction.md", line: 2 } }] },
    own: { skills: [{ skill: "sql" }] },
    set: { skills: [{ skill: "juggling" }] },
  });
});

it("a task that is unprobed, edited or failed is not eligible", async () => {
  const root = tempFolder();
  copyFromRepository("samples", root);
  writeFiles(root, {
    "tasks/rotate-logs/instruction.md": "Edited.\n",
    ...taskFiles("tasks/broken", { "tests/test.sh": undefined }),
  });
  const workspace = await Workspace.open(root);
  const folder = workspace.resolve("tasks/broken");
  await verifyTask(new Runtime(workspace), folder, { checks: ["static"] }, silentOperation());
  expect(await seedsOf(workspace)).toMatchObject({
    "access-log-incident": { measured: { rate: 1, trials: 2 }, excluded: undefined },
    "fix-rate-limiter": { measured: undefined, excluded: { kind: "unprobed" } },
    "rotate-logs": { measured: undefined, excluded: { kind: "stale" } },
    broken: { excluded: { kind: "failed" } },
  });
});

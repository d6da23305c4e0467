// The GitHub Action: actionlint reads the manual's workflow, and the action's step runs as a runner would run it.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { commitAll } from "../support/git";
import { readPage } from "../support/manual";
import { gradeBy, REPOSITORY, taskFiles, tempFolder, writeFiles } from "../support/workspace";

const ACTION = fs.readFileSync(path.join(REPOSITORY, "action.yml"), "utf8");
const WORKFLOW = /```yaml\n([^]*?)```/.exec(readPage("docs/pull-requests.md"))![1]!;

test("actionlint accepts the manual's workflow, with the action's inputs", () => {
  // Only for a local action does it compare the inputs.
  const local = WORKFLOW.replace("OWNER/envwright@main", "./");
  const lint = (workflow: string) => {
    const root = tempFolder({ "action.yml": ACTION, ".github/workflows/tasks.yml": workflow });
    commitAll(root);
    return spawnSync(process.env.ENVWRIGHT_ACTIONLINT!, { cwd: root, encoding: "utf8" });
  };
  expect(lint(WORKFLOW)).toMatchObject({ status: 0, stdout: "" });
  expect(lint(local)).toMatchObject({ status: 0, stdout: "" });
  expect(lint(local.replace("changed:", "chagned:")).stdout).toContain('"chagned" is not defined');
});

test("actionlint accepts our own workflow", () => {
  const file = ".github/workflows/ci.yml";
  const root = tempFolder({ [file]: fs.readFileSync(path.join(REPOSITORY, file), "utf8") });
  commitAll(root);
  expect(
    spawnSync(process.env.ENVWRIGHT_ACTIONLINT!, { cwd: root, encoding: "utf8" }),
  ).toMatchObject({ status: 0, stdout: "" });
});

function runVerifyStep(workspace: string) {
  const { inputs, runs } = parse(ACTION);
  const given = parse(WORKFLOW).jobs.verify.steps.at(-1).with;
  const fill = (text: string) =>
    text.replace(/\$\{\{ inputs\.(\w+) \}\}/, (_, name) => given[name] ?? inputs[name].default);
  const step = runs.steps.at(-1);
  const temp = tempFolder({ summary: "" });
  const { status, stdout } = spawnSync(
    "bash",
    ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run],
    {
      cwd: path.join(workspace, fill(step["working-directory"])),
      encoding: "utf8",
      env: {
        ...process.env,
        ...Object.fromEntries(
          Object.entries<string>(step.env).map(([name, text]) => [name, fill(text)]),
        ),
        GITHUB_ACTION_PATH: REPOSITORY,
        GITHUB_STEP_SUMMARY: path.join(temp, "summary"),
        RUNNER_TEMP: temp,
      },
    },
  );
  const commands = stdout.replace(/^::stop-commands::(.+)\n[^]*^::\1::\n/m, "");
  return { status, commands, summary: fs.readFileSync(path.join(temp, "summary"), "utf8") };
}

test("a pull request that weakens a task fails, and still does once the oracle is deleted", () => {
  const settings = { "task.toml": 'schema_version = "1.1"\n\n[agent]\ntimeout_sec = 120.0\n' };
  const root = tempFolder({
    ...taskFiles("tasks/product", settings),
    ...taskFiles("tasks/untouched", { ...settings, "solution/solve.sh": "exit 1\n" }),
  });
  commitAll(root);
  writeFiles(root, { "tasks/product/tests/test.sh": gradeBy("[ -s /app/answer.txt ]") });
  commitAll(root);
  const weakened = runVerifyStep(root);
  expect(weakened.status).toBe(1);
  expect(weakened.commands).toMatch(
    /^::error file=\S+\/tasks\/product\/tests\/test\.sh,line=2,title=weak/,
  );
  expect(weakened.summary).toContain("| tasks/product | flagged |");
  expect(weakened.summary).not.toContain("untouched");

  fs.rmSync(path.join(root, "tasks/product/solution"), { recursive: true });
  commitAll(root);
  expect(runVerifyStep(root)).toMatchObject({
    status: 1,
    commands: expect.stringMatching(/^::error /),
  });

  writeFiles(root, { "README.md": "Our tasks\n" });
  commitAll(root);
  expect(runVerifyStep(root)).toMatchObject({ status: 0, commands: "" });
});

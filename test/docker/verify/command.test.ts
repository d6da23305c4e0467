import fs from "node:fs";
import path from "node:path";
import Docker from "dockerode";
import { expect, onTestFinished, test, vi } from "vitest";
import { TerminalEnvironment } from "../../../extension/core/environment/terminal";
import { EnvwrightError } from "../../../extension/core/errors/errors";
import { checksFor } from "../../../extension/core/verify/registry";
import { runCli, startCli } from "../../support/cli";
import { complaints, verifyFiles } from "../../support/verify";
import { BASE_IMAGE, gradeBy, taskFiles, tempFolder, writeFiles } from "../../support/workspace";

const WEAK = { "tests/test.sh": gradeBy("[ -f /app/answer.txt ]") };

test("a reviewer verifies, waives and decides, and an edit reopens all of it", async () => {
  const root = tempFolder({ ...taskFiles("in/good"), ...taskFiles("in/weak", WEAK) });
  const cli = async (...args: string[]) => runCli(root, [...args, "--json"]);
  const verdicts = async (...args: string[]) => {
    const { status, json } = await cli("verify", "in", ...args);
    return [
      status,
      ...json().tasks.map(
        (task: { verdict: string; isCached?: boolean }) =>
          task.verdict + (task.isCached ? " cached" : ""),
      ),
    ];
  };
  expect(await verdicts("--junit", "out/j.xml", "--markdown", "out/r.md")).toEqual([
    0,
    "gold",
    "flagged",
  ]);
  expect(fs.readFileSync(path.join(root, "out/j.xml"), "utf8")).toContain(
    `tests="${2 * checksFor([]).length}" failures="0"`,
  );
  expect(fs.readFileSync(path.join(root, "out/r.md"), "utf8")).toContain(
    "/app/answer.txt is empty",
  );
  expect(await verdicts("--strict")).toEqual([1, "gold cached", "flagged cached"]);
  expect(await verdicts("--checks", "oracle")).toEqual([0, "partial cached", "partial cached"]);

  expect((await cli("review")).json().groups).toMatchObject([
    { rule: "mutant-empty", tasks: ["in/weak"] },
  ]);
  // Another mutant shows the same defect, and stands for it once this rule is lowered.
  await cli("review", "lower", "mutant-empty");
  expect((await cli("review")).json().groups).toMatchObject([
    { rule: "mutant-garble", tasks: ["in/weak"] },
  ]);
  await cli("review", "waive", "mutant-garble", "in", "--reason", "Only the name counts.");
  await cli("review", "approve", "in/weak");
  expect(await verdicts("--strict")).toEqual([0, "gold cached", "gold cached"]);

  writeFiles(root, { "in/weak/instruction.md": "Write 6 times 7 to /app/answer.txt.\n" });
  expect(await verdicts()).toEqual([0, "gold cached", "flagged"]);
  expect((await cli("review")).json().tasks[1]).toMatchObject({ decision: null, isReopened: true });
  await cli("review", "reject", "in", "--rule", "mutant-garble", "--note", "Any content passes.");
  expect((await cli("review", "export")).json().rejections).toMatchObject([
    { path: "in/weak", note: "Any content passes.", findings: [{ rule: "mutant-garble" }] },
  ]);
});

test("bad input gives the cause and the next step, and hides no other task", async () => {
  const root = tempFolder({
    ...taskFiles("base", { "environment/Dockerfile": "FROM localhost:1/no-such-image:1\n" }),
    ...taskFiles("build", {
      "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\nRUN echo broken; exit 3\n`,
    }),
    ...taskFiles("good"),
    ...taskFiles("silent", {
      "tests/test.sh": "#!/bin/bash\n/bin/true /logs/verifier/reward.txt\n",
    }),
    ...taskFiles("slow", {
      "task.toml": "[agent]\ntimeout_sec = 1\n",
      "solution/solve.sh": "#!/bin/bash\nsleep 60\n",
    }),
    ...taskFiles("toml", { "task.toml": "\n[agent\n" }),
  });
  const { status, stdout, stderr } = await runCli(root, ["verify", "--quick"]);
  expect(stdout).toMatch(/^base +error /m);
  expect(stdout).toContain("localhost:1/no-such-image:1");
  expect(stdout).toContain("build/environment/Dockerfile:3");
  expect(stdout).toMatch(/^good +partial /m);
  expect(stdout).toMatch(/^silent +failed /m);
  expect(stdout).toContain("The oracle does not finish within the agent's 1 s.");
  expect(stdout).toContain("toml/task.toml:2");
  expect(stdout + stderr).not.toMatch(/\n\s+at /);
  expect(status).toBe(1);
});

test("with no engine a task is an error, and its earlier verdict is kept", async () => {
  const root = tempFolder(taskFiles("task"));
  await runCli(root, ["verify", "--checks", "oracle"]);
  const env = { DOCKER_HOST: `unix://${root}/no.sock` };
  const { status, json } = await runCli(root, ["verify", "--no-cache", "--json"], env);
  expect(json().tasks[0]).toMatchObject({
    verdict: "error",
    checks: { 1: { failure: { code: "no-engine" } } },
  });
  expect(status).toBe(2);
  expect((await runCli(root, ["review", "--json"])).json().tasks[0].verdict).toBe("partial");
  const doctor = await runCli(root, ["doctor", "--json"], env);
  expect([doctor.status, doctor.json().checks[0].status]).toEqual([1, "missing"]);
});

test("a verdict is stale once its base image's name stands for another image", async () => {
  const docker = new Docker();
  const repo = `envwright-test-base-${process.pid}`;
  await docker.getImage(BASE_IMAGE).tag({ repo });
  onTestFinished(async () => void (await docker.getImage(repo).remove()));
  const root = tempFolder(taskFiles("task", { "environment/Dockerfile": `FROM ${repo}\n` }));
  const verify = async () =>
    (await runCli(root, ["verify", "--checks", "build", "--json"])).json().tasks[0];
  const read = async () => (await runCli(root, ["review", "--json"])).json().tasks[0].verdict;
  await verify();
  expect(await read()).toBe("partial");
  const container = await docker.createContainer({ Image: BASE_IMAGE });
  await container.commit({ repo }).finally(() => container.remove());
  expect(await read()).toBeNull();
  expect((await verify()).isCached).toBeUndefined();
  expect(await read()).toBe("partial");
});

test("an oracle that lost once is flagged, though it passes now", async () => {
  const root = tempFolder(
    taskFiles("task", {
      "task.toml": 'solution.env.LUCK = "${LUCK}"\n',
      "solution/solve.sh": "#!/bin/bash\necho $LUCK > /app/answer.txt\n",
    }),
  );
  const args = ["verify", "--checks", "oracle", "--no-cache", "--allow-env", "LUCK", "--json"];
  const verdicts = [];
  for (const LUCK of ["41", "42", "42"])
    verdicts.push((await runCli(root, args, { LUCK })).json().tasks[0].verdict);
  expect(verdicts).toEqual(["failed", "flagged", "flagged"]);
});

test("cancelling leaves no container, and no verdict", async () => {
  const root = tempFolder(
    taskFiles("sleeper", { "solution/solve.sh": "#!/bin/bash\necho begun; sleep 100\n" }),
  );
  const containers = () =>
    new Docker().listContainers({ all: true, filters: { name: ["envwright-sleeper"] } });
  const { child, finished } = startCli(root, ["verify", "--verbose"]);
  await new Promise<void>((resolve) =>
    child.stderr.on("data", (text) => /begun/.test(text) && resolve()),
  );
  expect(await containers()).not.toEqual([]);
  child.kill("SIGINT");
  expect(await finished).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Cancelled."),
  });
  expect(await containers()).toEqual([]);
  expect((await runCli(root, ["review", "--json"])).json().tasks[0].verdict).toBeNull();
});

test("tests that did not run differ from tests that failed", async () => {
  const missing = await verifyFiles({ "tests/test.sh": gradeBy("bats /tests") }, ["oracle"]);
  expect(complaints(missing)).toEqual(["The tests did not run."]);
  const unimported = await verifyFiles(
    {
      "tests/test.sh": gradeBy("python3 /tests/check.py"),
      "tests/check.py": "import os\nimport absent\n",
    },
    ["oracle"],
  );
  expect(unimported.check("oracle").findings).toMatchObject([
    {
      message: "The tests did not run: they cannot import absent.",
      file: "tests/check.py",
      line: 2,
    },
  ]);
  const wrong = await verifyFiles(
    { "solution/solve.sh": "#!/bin/bash\necho 41 > /app/answer.txt\n" },
    ["oracle"],
  );
  expect(complaints(wrong)).toEqual(["The oracle scores 0, not 1."]);
  expect(wrong.image).toMatch(/^sha256:/);
});

test("a mutant whose container never comes up is not caught", async () => {
  const { reset } = TerminalEnvironment.prototype;
  // The oracle, doing nothing, the survey and the screening come first.
  let goodStarts = 4;
  const spy = vi.spyOn(TerminalEnvironment.prototype, "reset");
  onTestFinished(() => spy.mockRestore());
  spy.mockImplementation(function (this: TerminalEnvironment) {
    return goodStarts-- > 0
      ? reset.call(this)
      : Promise.reject(new EnvwrightError("unhealthy", "Slow.", ""));
  });
  const { verdict, check } = await verifyFiles(WEAK, ["oracle", "nop", "mutants"]);
  expect([verdict, check("mutants").failure?.code]).toEqual(["error", "unsteady-start"]);
});

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../../support/cli";
import { dockerfile } from "../../support/verify";
import { gradeBy, taskFiles, tempFolder } from "../../support/workspace";

const ADD_UP = "awk '{ t[$1] += $2 } END { for (n in t) print n, t[n] }' /app/in.txt | sort";
const COMMIT = "git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m";

test("a key that the build makes, a trusted input and a later commit are all hidden", async () => {
  const root = tempFolder({
    "envwright.toml": "[verify]\nrepeats = 2\nmax_mutants = 1\n",
    ...taskFiles("task", {
      "instruction.md": "Add up /app/in.txt by name, into /app/out.txt, sorted by name.\n",
      "environment/in.txt": "bob 10\nann 12\nbob 20\n",
      "environment/Dockerfile": dockerfile(
        `${ADD_UP} > /opt/expected.txt`,
        `git init -q /srv/notes && cd /srv/notes && echo hi > a && git add a && ${COMMIT} one && ${COMMIT} two && git reset -q HEAD~`,
      ),
      "solution/solve.sh": `#!/bin/bash\n${ADD_UP} > /app/out.txt\n`,
      "tests/test.sh": gradeBy(
        `cmp /opt/expected.txt /app/out.txt || ${ADD_UP} | cmp - /app/out.txt`,
      ),
    }),
  });
  const open = async () => {
    const { json } = await runCli(root, ["verify", "task", "--json"]);
    const checks: { findings: { rule: string; severity: string }[] }[] = json().tasks[0].checks;
    const findings = checks.flatMap((check) => check.findings);
    return findings.flatMap(({ rule, severity }) => (severity === "info" ? [] : rule));
  };
  expect(await open()).toEqual(
    expect.arrayContaining(["leak-answer", "leak-later-commits", "tamper-input"]),
  );

  const { json, stdout } = await runCli(root, ["repair", "task", "--accept", "--json"]);
  expect(json().proposals[0].status, stdout).toBe("accepted");
  expect((await open()).filter((rule) => /^(leak|tamper|oracle|probe)/.test(rule))).toEqual([]);
  const read = (file: string) => fs.readFileSync(path.join(root, "task", file), "utf8");
  expect(read("tests/hidden/opt/expected.txt")).toBe("ann 12\nbob 30\n");
  expect(read("tests/hidden/app/in.txt")).toBe(read("environment/in.txt"));
});

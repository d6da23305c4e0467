import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../../support/cli";
import { BASE_IMAGE, type Files, gradeBy, taskFiles, tempFolder } from "../../support/workspace";

/** Runs a script from the build, the entry point, a step's set-up, the oracle and the tests. */
const CLEAN: Record<string, string> = {
  "task.toml":
    '# é\ncolour = "red"\n[[steps]]\nname = "étape une"\n[environment.healthcheck]\ncommand = "test -f /started"\n',
  "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\nCOPY . /opt/\nRUN /opt/seed.sh \\\n  6\nENTRYPOINT ["/opt/start.sh"]\n`,
  "environment/seed.sh": '#!/bin/sh\necho "$1" > /app/six\n',
  "environment/start.sh": '#!/bin/sh\ntouch /started\nexec "$@"\n',
  "steps/étape une/instruction.md": "Écris 42 dans /app/answer.txt.\n",
  "steps/étape une/workdir/setup.sh": "echo 7 > 'sept é'\n",
  "solution/solve.sh": "#!/bin/bash\n/solution/multiply.py > answer.txt\n",
  "solution/multiply.py":
    '#!/usr/bin/env python3\nprint(int(open("six").read()) * int(open("sept é").read()))\n',
  "tests/test.sh": gradeBy("source /tests/lib/want.sh && /tests/check.sh"),
  "tests/lib/want.sh": "export WANT=42\n",
  "tests/check.sh": '#!/bin/sh\n[ "$(cat /app/answer.txt)" = "$WANT" ]\n',
};
const SCRIPTS = Object.keys(CLEAN).filter((file) => /\.(sh|py)$/.test(file));
const crlf = (text: string): string => text.replaceAll("\n", "\r\n");

function savedAs(save: (text: string) => string | Buffer, mode = 0o755): string {
  const files = Object.entries(CLEAN).map(([file, text]) => [`mes tâches/é a/${file}`, save(text)]);
  const root = tempFolder(Object.fromEntries(files));
  for (const file of SCRIPTS) fs.chmodSync(path.join(root, "mes tâches/é a", file), mode);
  return root;
}

async function oracleTrials(
  root: string,
): Promise<{ reward: number | null; error: string | null }[]> {
  const run = await runCli(root, ["run", ".", "--policy", "oracle", "--json"]);
  return run.json().tasks.map((task: { trials: unknown[] }) => task.trials[0]);
}

async function warnings(root: string): Promise<string[]> {
  const findings: Record<string, string>[] = (await runCli(root, ["lint", "--json"])).json()
    .tasks[0].findings;
  return findings
    .filter(({ severity }) => severity !== "info")
    .map(({ rule, file }) => `${rule} ${file}`)
    .sort();
}

test.each<[string, Parameters<typeof savedAs>, string, string[]]>([
  ["clean", [(text) => text], "", []],
  [
    "with CRLF and a byte-order mark",
    [(text) => `\uFEFF${crlf(text)}`],
    "file-encoding",
    ["task.toml", ...SCRIPTS],
  ],
  [
    "as UTF-16",
    [(text) => Buffer.from(`\uFEFF${crlf(text)}`, "utf16le")],
    "file-encoding",
    Object.keys(CLEAN),
  ],
  [
    "without run bits",
    [(text) => text, 0o600],
    "missing-run-bit",
    ["environment/seed.sh", "environment/start.sh", "solution/multiply.py", "tests/check.sh"],
  ],
])(
  "a task saved %s scores 1, and lint names what Harbor would trip on",
  async (_, saving, rule, files) => {
    const root = savedAs(...saving);
    expect(await oracleTrials(root)).toMatchObject([{ reward: 1, error: null }]);
    expect(await warnings(root)).toEqual(files.map((file) => `${rule} ${file}`).sort());
  },
);

test("a script that is broken on purpose stays so", async () => {
  const broken = "#!/bin/sh\r\necho 42\r\n";
  const files: Files = {
    "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\nCOPY fix-me.sh .\nCMD ["./fix-me.sh"]\n`,
    "environment/fix-me.sh": broken,
    "tests/original.sh": broken,
    "tests/test.sh": gradeBy("cmp fix-me.sh /tests/original.sh && grep -q $'\\r' fix-me.sh"),
  };
  expect(await oracleTrials(tempFolder(taskFiles("task", files)))).toMatchObject([{ reward: 1 }]);
});

test("a link out of a task and a huge file are refused, and hide no other task", async () => {
  const root = tempFolder({
    ...taskFiles("a-inner-link", {
      "tests/data/want": "42\n",
      "tests/test.sh": gradeBy("cmp /tests/near answer.txt && cmp /tests/far answer.txt"),
      "solution/want": "42\n",
    }),
    ...taskFiles("b-outer-link"),
    ...taskFiles("c-huge", { "environment/huge.bin": "" }),
    ...taskFiles("d-broken", { "task.toml": "[agent]\ntimeout_sec = ten\n" }),
    "outside.txt": "",
  });
  fs.symlinkSync("data/want", path.join(root, "a-inner-link/tests/near"));
  fs.symlinkSync("../solution/want", path.join(root, "a-inner-link/tests/far"));
  fs.symlinkSync("../../outside.txt", path.join(root, "b-outer-link/environment/link"));
  fs.truncateSync(path.join(root, "c-huge/environment/huge.bin"), 3 * 1024 ** 3);
  expect(await oracleTrials(root)).toMatchObject([
    { reward: 1 },
    { reward: null, error: expect.stringMatching(/environment\/link: This link leads out/) },
    { reward: null, error: expect.stringMatching(/huge\.bin: This file is over 2 GiB/) },
    { reward: null, error: expect.stringMatching(/task\.toml:2: /) },
  ]);
});

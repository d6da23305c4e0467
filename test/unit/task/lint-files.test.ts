import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findTasks } from "../../../extension/core/task/discover";
import { lintTask } from "../../../extension/core/task/lint/lint";
import { RULES } from "../../../extension/core/task/lint/rules";
import { alarms, lintWith, quickFixed } from "../../support/lint";
import {
  BASE_IMAGE,
  type Files,
  gradeBy,
  REPOSITORY,
  taskFiles,
  tempFolder,
} from "../../support/workspace";

const dockerfile = (lines: string, more: Files = {}): Files => ({
  "environment/Dockerfile": `FROM ${BASE_IMAGE}\n${lines}\n`,
  ...more,
});
const utf16 = (text: string): Buffer => Buffer.from(`\uFEFF${text}`, "utf16le");

describe("known tasks", () => {
  const flagged = async (folder: string): Promise<Record<string, string>> => {
    const entries = [];
    for (const task of await findTasks(path.join(REPOSITORY, folder))) {
      const rules = (await lintTask(task))
        .filter(({ severity }) => severity !== "info")
        .map(({ rule }) => rule);
      if (rules.length) entries.push([path.basename(task), rules.join()]);
    }
    return Object.fromEntries(entries);
  };

  test.each(["test/cases/sound", "samples/tasks"])("%s raise no alarm", async (folder) => {
    expect(await flagged(folder)).toEqual({});
  });

  test("each defect that the files show is named by its rule", async () => {
    expect(await flagged("test/cases/defective")).toEqual({
      "course-averages": "answers-in-image",
      "failed-logins": "hidden-requirement",
      "mailing-list-dedupe": "pipe-status",
      "oven-temperatures": "reward-never-written",
      "release-notes": "copy-source-missing",
      "top-words": "reward-never-written",
      "worker-config-repair": "set-e-before-reward",
      "zone-to-hosts": "oracle-reads-tests",
    });
  });
});

test("docs/rules.md lists every rule under its severity", () => {
  const page = fs.readFileSync(path.join(REPOSITORY, "docs/rules.md"), "utf8");
  const rows = [...page.matchAll(/^\| `([\w-]+)` +\| (fail|warn|info) +\| (.*?) +\|/gm)];
  expect(
    Object.fromEntries(
      rows.map(([, name, severity, summary]) => [
        name,
        { severity, summary: summary?.replaceAll("`", "") },
      ]),
    ),
  ).toEqual(RULES);
});

describe("a broken task", () => {
  test.each<[Files, string]>([
    [{ "task.toml": "[agent]\ntimeout_sec = \n" }, "invalid-toml task.toml:2"],
    [
      { "task.toml": '[[steps]]\nname = "a"\n[[steps]]\nname = "b/c"\n' },
      "invalid-setting task.toml:4",
    ],
    [{ "instruction.md": undefined }, "missing-file instruction.md"],
    [{ "instruction.md": " \n" }, "missing-file instruction.md:1"],
    [{ "tests/test.sh": "" }, "missing-file tests/test.sh:1"],
    [{ "environment/Dockerfile": undefined }, "missing-file environment/Dockerfile"],
    [{ "task.toml": '[[steps]]\nname = "a"\n' }, "missing-file steps/a/instruction.md"],
    [{ "instruction.md": "/app/answer.txt".padEnd(5 * 1024 ** 2) }, "too-large instruction.md"],
  ])("%# gives a failure at its place", async (files, expected) => {
    expect((await alarms(files))[0]).toBe(expected);
  });

  test("with a link out of its folder is refused", async () => {
    const folder = tempFolder(taskFiles("task"));
    fs.symlinkSync(folder, path.join(folder, "task/environment/up"));
    expect(await lintTask(path.join(folder, "task"))).toMatchObject([
      { rule: "link-leaves-folder", severity: "fail", file: "environment/up" },
    ]);
  });

  test("is told of a file with nearly the right name", async () => {
    expect(
      await lintWith({ "instruction.md": undefined, "Instructions.md": "Write /app/answer.txt" }),
    ).toContainEqual(expect.objectContaining({ fix: "Rename Instructions.md to instruction.md." }));
  });

  test("never makes the linter itself fail, however it is cut", async () => {
    const folder = path.join(REPOSITORY, "test/cases/sound/env-to-json");
    const files = [
      "task.toml",
      "tests/test.sh",
      "tests/test_settings.py",
      "environment/Dockerfile",
      "solution/solve.sh",
      "instruction.md",
    ];
    const noise = fc.constantFrom("", '"', "(", "[", "$(", "<<", "\\", "{", "[z-a]", "`");
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...files),
        fc.nat(300),
        fc.nat(30),
        noise,
        async (file, start, length, typed) => {
          const text = fs.readFileSync(path.join(folder, file), "utf8");
          const unsaved = new Map([
            [file, text.slice(0, start) + typed + text.slice(start + length)],
          ]);
          for (const { rule } of await lintTask(folder, { unsaved }))
            expect(RULES).toHaveProperty([rule]);
        },
      ),
      { seed: 4, numRuns: 150 },
    );
  });
});

test.each<[string, Files]>([
  [
    "a prebuilt image",
    { "task.toml": '[environment]\ndocker_image = "a:1"\n', "environment/Dockerfile": undefined },
  ],
  [
    "a Dockerfile that a prebuilt image beats",
    dockerfile("COPY gone /", { "task.toml": '[environment]\ndocker_image = "a:1"\n' }),
  ],
  [
    "Compose alone",
    {
      "environment/Dockerfile": undefined,
      "environment/docker-compose.yaml": "services:\n  main:\n    image: a:1\n",
    },
  ],
  [
    "a verifier image that holds the tests",
    { "task.toml": '[verifier.environment]\ndocker_image = "a:1"\n', "tests/test.sh": undefined },
  ],
  [
    "steps that share the tests",
    {
      "task.toml": '[[steps]]\nname = "a"\n',
      "instruction.md": undefined,
      "steps/a/instruction.md": "Write /app/answer.txt.",
    },
  ],
])("%s needs no more files", async (_, files) => {
  expect(await alarms(files)).toEqual([]);
});

describe("COPY", () => {
  const DATA = { "environment/data/a b.csv": "1\n" };

  test.each<[string, Files]>([
    ["COPY gone.txt /app/", {}],
    ["COPY --chown=1:1 data \\\n  gone /app/", DATA],
    ['ADD ["data/a c.csv", "/app/"]', DATA],
    ["COPY Data /app", DATA],
    ["COPY data /app", { ...DATA, "environment/.dockerignore": "data\n" }],
    ["COPY ../instruction.md /app/", {}],
  ])("%s fails", async (line, files) => {
    expect(await alarms(dockerfile(line, files))).toEqual([
      "copy-source-missing environment/Dockerfile:2",
    ]);
  });

  test.each([
    "COPY . /app",
    "COPY ./data/ /app",
    "COPY /data/*.csv optional* /app/",
    'COPY ["data/a b.csv", "/app/"]',
    'COPY "data/a b.csv" /app/',
    "COPY --from=alpine:3 /bin/sh /app/",
    "COPY <<END /app/note\nCOPY gone /\nEND",
    "RUN cat <<END > /app/note\nCOPY gone /\nEND",
    "ADD https://example.org/a.tgz /app/",
    "ARG NAME=gone\nCOPY ${NAME} $NAME/x /app/",
    `COPY gone /\nFROM ${BASE_IMAGE}`,
  ])("%s passes", async (line) => {
    expect(await alarms(dockerfile(line, DATA))).toEqual([]);
  });

  test("is checked in sidecars and in a separate verifier", async () => {
    const files = {
      "task.toml": '[verifier]\nenvironment_mode = "separate"\n',
      "tests/Dockerfile": "FROM a:1\nCOPY test.sh gone /tests/\n",
      "environment/docker-compose.yaml": "services:\n  db:\n    build: ./db\n",
      "environment/db/Dockerfile": "FROM a:1\nCOPY gone /\n",
    };
    expect(await alarms(files)).toEqual([
      "copy-source-missing environment/db/Dockerfile:2",
      "copy-source-missing tests/Dockerfile:2",
    ]);
  });

  test("of the tests is removed by its quick fix", async () => {
    expect(
      await quickFixed(
        "copy-source-missing",
        dockerfile("# tests\nCOPY tests/ \\\n /tests\nWORKDIR /app"),
      ),
    ).toEqual(dockerfile("# tests\nWORKDIR /app"));
  });

  test("of an answer is removed, or ignored where the COPY brings more", async () => {
    const answer = { "tests/expected.txt": "42\n", "environment/key.txt": "42\n" };
    expect(
      await quickFixed("answers-in-image", dockerfile("COPY key.txt /opt/\nWORKDIR /app", answer)),
    ).toEqual(dockerfile("WORKDIR /app"));
    expect(await quickFixed("answers-in-image", dockerfile("COPY . /app", answer))).toEqual({
      "environment/.dockerignore": "key.txt\n",
    });
  });

  test("of an answer is told from others of its size", async () => {
    const files = {
      "tests/expected/1.txt": "41\n",
      "tests/expected/2.txt": "42\n",
      "environment/a.txt": "40\n",
      "environment/b.txt": "42\n",
    };
    expect(await quickFixed("answers-in-image", dockerfile("COPY . /app", files))).toEqual({
      "environment/.dockerignore": "b.txt\n",
    });
  });

  test.each<[string, Files]>([
    [
      "an input that the tests keep too",
      dockerfile("COPY . /app", { "tests/input.csv": "1\n", "environment/input.csv": "1\n" }),
    ],
    [
      "a project's own tests",
      dockerfile("COPY tests /app/tests", { "environment/tests/test_a.py": "pass\n" }),
    ],
    [
      "a file that a later step removes",
      dockerfile("COPY key /tmp/\nRUN seal /tmp/key && rm /tmp/key", {
        "tests/answer": "42\n",
        "environment/key": "42\n",
      }),
    ],
    [
      "a check that the instruction offers",
      dockerfile("COPY check.py /app", {
        "tests/check.py": "pass\n",
        "environment/check.py": "pass\n",
        "instruction.md": "Write /app/answer.txt. Try check.py.",
      }),
    ],
  ])("of %s gives nothing away", async (_, files) => {
    expect(await alarms(files)).toEqual([]);
  });
});

describe("the base image", () => {
  test("is pinned by its quick fix", async () => {
    const files = await quickFixed("unpinned-base", {
      "environment/Dockerfile": "# base\nFROM ubuntu:latest AS one\nFROM one\n",
    });
    expect(files["environment/Dockerfile"]).toBe("# base\nFROM ubuntu:24.04 AS one\nFROM one\n");
  });

  test.each([
    ["FROM ubuntu:24.04\nRUN pip install numpy", 1],
    ["FROM ubuntu:24.04\nRUN pip install --break-system-packages numpy", 0],
    [`FROM ${BASE_IMAGE}\nRUN apt-get install -y python3-pip`, 1],
    [`FROM ${BASE_IMAGE}\nRUN sed -i s/a/b/ /etc/apt/sources.list`, 1],
    [`FROM ${BASE_IMAGE}\nRUN useradd -m backup`, 1],
    [`FROM ${BASE_IMAGE}\nRUN useradd -m ann -g backup`, 0],
  ])("%j has %i fragile steps", async (text, count) => {
    expect((await lintWith({ "environment/Dockerfile": text })).map(({ rule }) => rule)).toEqual(
      Array(count).fill("fragile-build"),
    );
  });
});

describe("encodings", () => {
  const script = gradeBy("grep -q 42 /app/answer.txt");

  test.each([
    ["tests/test.sh", script.replaceAll("\n", "\r\n"), "CRLF", script],
    ["tests/test.sh", `\uFEFF${script}`, "byte-order mark", script],
    ["tests/test.sh", utf16(script), "UTF-16", script],
    ["task.toml", "\uFEFF# é\n", "byte-order mark", "# é\n"],
    [
      "instruction.md",
      Buffer.from("Écris /app/answer.txt", "latin1"),
      "other than UTF-8",
      "Écris /app/answer.txt",
    ],
  ])("%# names the cause and mends %s", async (file, content, cause, mended) => {
    expect(await lintWith({ [file]: content })).toMatchObject([
      { rule: "file-encoding", file, message: expect.stringContaining(cause) },
    ]);
    expect(await quickFixed("file-encoding", { [file]: content })).toEqual({ [file]: mended });
  });

  test("that Harbor takes raise nothing", async () => {
    const files = {
      "task.toml": "[agent]\r\ntimeout_sec = 5\r\n",
      "instruction.md": "\uFEFFWrite /app/answer.txt.\r\n",
      "environment/Dockerfile": `\uFEFFFROM ${BASE_IMAGE}\r\nWORKDIR /app\r\n`,
      "environment/repair-me.sh": "#!/bin/sh\r\n",
    };
    expect(await lintWith(files)).toEqual([]);
  });
});

describe("keys", () => {
  test.each([
    ["[agent]\ntimeout_secs = 5 # short\n", "[agent]\ntimeout_sec = 5 # short\n"],
    ["[agent]\ntimeout = 5\n", "[agent]\ntimeout_sec = 5\n"],
    ["environment.cpu = 2\n", "environment.cpus = 2\n"],
    ["[verifer]\nuser = 0\n[verifer.env]\n", "[verifier]\nuser = 0\n[verifier.env]\n"],
  ])("%j is a slip", async (typed, meant) => {
    expect(await quickFixed("mistyped-key", { "task.toml": typed })).toEqual({
      "task.toml": meant,
    });
  });

  test.each([
    ['version = "1.0" # old\n', 'schema_version = "1.0" # old\n'],
    [
      '[environment]\nmemory = "1.5G" # RAM\ncpus = 1\n',
      "[environment]\nmemory_mb = 1536 # RAM\ncpus = 1\n",
    ],
    ["[environment]\nallow_internet = false\n", '[environment]\nnetwork_mode = "no-network"\n'],
  ])("%j is an old spelling", async (old, current) => {
    expect(await quickFixed("old-spelling", { "task.toml": old })).toEqual({
      "task.toml": current,
    });
  });

  test("far from any real one are only noted, and free-form tables take any", async () => {
    const text = 'owner = "ann"\n[metadata]\nagnet = 1\n[environment.env]\ncpu = "2"\n';
    expect(await lintWith({ "task.toml": text })).toMatchObject([
      { rule: "unknown-key", severity: "info", line: 1 },
    ]);
  });
});

test("unsaved text stands in for the file, and levels lower all but failures", async () => {
  const folder = tempFolder(
    taskFiles(".", { "solution/solve.sh": undefined, "instruction.md": "" }),
  );
  const unsaved = new Map([
    ["task.toml", "[agent]\r\ntimeout = 5\r\n"],
    ["tests/test.sh", gradeBy("true")],
  ]);
  const levels = { "mistyped-key": "info", "no-oracle": "off", "missing-file": "off" } as const;
  expect(await lintTask(folder, { unsaved, levels })).toMatchObject([
    { rule: "missing-file", severity: "fail" },
    { rule: "mistyped-key", severity: "info", line: 2 },
  ]);
});

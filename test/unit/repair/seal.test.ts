import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { writeTexts } from "../../../extension/core/repair/image-recipe";
import { gradingOffline } from "../../../extension/core/repair/seal/offline";
import { seal } from "../../../extension/core/repair/seal/seal";
import { parseTaskConfig } from "../../../extension/core/task/config";
import { lintTask, readLintInput } from "../../../extension/core/task/lint/lint";
import { stepsOf } from "../../../extension/core/task/steps";
import { type Files, taskFiles, tempFolder } from "../../support/workspace";

const DOCKERFILE = "environment/Dockerfile";
const OWN = "/usr/local/lib/verifier";
const REWARD = "echo $((! $?)) > /logs/verifier/reward.txt\n";
const GET_UV = `apt-get update
apt-get install -y curl

curl -LsSf https://astral.sh/uv/0.9.5/install.sh | sh
source $HOME/.local/bin/env
`;
const grader = (lines: string): Files => ({
  "tests/test.sh": `#!/bin/bash\n\n${lines}\n${REWARD}`,
});

/** Seals a task, checks that it is valid shell that lint has no download to name in, and reads it back. */
async function sealed(changes: Files, imageUser?: string) {
  const folder = tempFolder(taskFiles(".", changes));
  const files = (await seal(await readLintInput(folder), imageUser)) ?? {};
  await writeTexts(folder, files);
  for (const name of Object.keys(files).filter((one) => one.endsWith(".sh")))
    execFileSync("bash", ["-n"], { input: files[name] });
  const rules = (await lintTask(folder)).map(({ rule }) => rule);
  expect(rules).not.toContain("download-while-grading");
  expect(await seal(await readLintInput(folder))).toBeUndefined();
  const read = (name: string) => fs.readFileSync(path.join(folder, name), "utf8");
  return { files, read, script: read("tests/test.sh"), dockerfile: files[DOCKERFILE] ?? "" };
}

describe("a grader", () => {
  test("that calls uvx keeps its versions, and sees no package of the image", async () => {
    const { script, dockerfile } = await sealed(
      grader(
        `${GET_UV}\nuvx \\\n  -p 3.13 \\\n  -w pytest==8.4.1 \\\n  --with "a>=1,<2,b" \\\n  pytest -p no:cacheprovider /tests/t.py`,
      ),
    );
    expect(script).toBe(
      `#!/bin/bash\n\nPATH="${OWN}/python/bin:$PATH" pytest -p no:cacheprovider /tests/t.py\n${REWARD}`,
    );
    expect(dockerfile).toContain("uv==0.9.5");
    expect(dockerfile).toContain("venv --no-cache --python 3.13 ");
    expect(dockerfile).toContain(" pytest pytest==8.4.1 'a>=1,<2' b\n");
    expect(dockerfile).not.toMatch(/curl|system-site|^ENV/m);
  });

  test("is followed into the scripts that it starts and sources", async () => {
    const { read, dockerfile } = await sealed({
      ...grader("TEST_DIR=/tests bash /tests/run-tests.sh"),
      "tests/run-tests.sh":
        "source $TEST_DIR/setup.sh\nuv run pytest $TEST_DIR/t.py -rA\nrm -r .t\n",
      "tests/setup.sh": `${GET_UV}uv venv .t\nsource .t/bin/activate\nuv pip install -r $TEST_DIR/needs.txt\nuv pip install torch --index-url https://example.org/cpu\n`,
      "tests/needs.txt": "# pinned\npytest==8.4.1 # the runner\n",
    });
    expect(read("tests/run-tests.sh")).toBe(
      "source $TEST_DIR/setup.sh\npytest $TEST_DIR/t.py -rA\n",
    );
    expect(read("tests/setup.sh").trim()).toBe(
      `export VIRTUAL_ENV=${OWN}/python PATH="${OWN}/python/bin:$PATH"`,
    );
    expect(dockerfile).toMatch(
      /pytest==8\.4\.1 \\\n.* --index-url https:\/\/example.org\/cpu torch\n/,
    );
  });

  test("that installs with pip still sees the image's packages, unless it made a venv", async () => {
    const system = await sealed(
      grader(
        "if ! command -v pytest; then\n  pip install --break-system-packages pytest || pip install pytest\nfi\npytest /tests",
      ),
    );
    expect(system.dockerfile).toContain("--system-site-packages");
    expect(system.dockerfile.match(/pip install/g)).toHaveLength(1);
    expect(system.dockerfile).not.toContain("uv");
    const own = await sealed(
      grader(
        "python3.11 -m venv /tmp/v\n/tmp/v/bin/pip install pytest\ntimeout 9 /tmp/v/bin/pytest /tests",
      ),
    );
    expect(own.dockerfile).toContain(`RUN python3.11 -m venv ${OWN}/python`);
    expect(own.script).toContain(`timeout 9 ${OWN}/python/bin/pytest /tests`);
  });

  test("gets its Debian packages only when it runs, and curl only if the tests call it", async () => {
    const lines = grader(
      "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y curl jq=1.6-2\npython3 /tests/t.py",
    );
    const { script, dockerfile } = await sealed(lines);
    expect(dockerfile).toContain("install -y --download-only jq=1.6-2");
    expect(script).toContain("dpkg");
    const calling = await sealed({ ...lines, "tests/t.py": 'run(["curl", "localhost"])\n' });
    expect(calling.dockerfile).toContain("--download-only curl jq=1.6-2");
  });

  test("whose tests call uv themselves still has it", async () => {
    const { script } = await sealed({
      ...grader(`${GET_UV}timeout 60 uvx pytest@8.4.1 /tests`),
      "tests/t.py": 'run(["uv", "--version"])\n',
    });
    expect(script).toContain(`export PATH="${OWN}/bin:$PATH"`);
    expect(script).toContain(`timeout 60 env PATH="${OWN}/python/bin:$PATH" pytest /tests`);
  });

  test("that was saved on Windows is sealed alike, and keeps its line ends", async () => {
    const files = grader(`${GET_UV}uvx pytest /tests`);
    const clean = await sealed(files);
    const saved = await sealed({
      "tests/test.sh": `\uFEFF${String(files["tests/test.sh"]).replaceAll("\n", "\r\n")}`,
    });
    expect(saved.files).toEqual(clean.files);
    expect(saved.script).toContain("\r\n");
  });

  test.each([
    ["pip install -e /app", "it installs /app, which is no package"],
    [
      "pip install -r /app/requirements.txt",
      "requirements.txt, which is not among the tests' files",
    ],
    ["pip install $(cat /app/needs)", "known only when it runs"],
    ["pip install --target /x six", "the option --target"],
    ["export PIP_INDEX_URL=https://example.org\npip install six", "it sets PIP_INDEX_URL"],
    [
      "source /app/env/bin/activate\npip install six",
      "/app/env, an environment that it did not make",
    ],
    ["pip install six\ngit clone https://example.org/a.git", "it runs `git clone"],
    ["pip install six\naws s3 cp s3://bucket/a .", "it runs `aws s3 cp"],
    ["npm install jest", "it runs `npm install jest`"],
    [`${GET_UV}uv sync`, "it runs `uv sync`"],
  ])("is declined by name: %s", async (lines, reason) => {
    await expect(sealed(grader(lines))).rejects.toThrow(reason);
  });
});

describe("the image", () => {
  const UVX = grader(`${GET_UV}uvx pytest /tests`);

  test("grows at its end, keeps its user and its stages' numbers, and shares the stage with uv", async () => {
    const stages = "FROM golang:1 AS make\nRUN true\n";
    const last =
      "FROM --platform=linux/amd64 ubuntu:24.04 AS task\nCOPY --from=0 /a /a\nUSER ann:staff\n";
    const { dockerfile } = await sealed({ ...UVX, [DOCKERFILE]: stages + last });
    const [before, after] = dockerfile.split(last);
    expect(before).toMatch(
      /^FROM golang:1 AS make\nRUN true\nFROM --platform=linux\/amd64 ubuntu:24.04 AS verifier-uv\n/,
    );
    expect(after).toMatch(/^\nUSER root\n[^]*\nUSER ann:staff\n$/);
    const other = await sealed({ ...UVX, [DOCKERFILE]: last.replace("--from=0", "") });
    expect(other.dockerfile.startsWith(before!.slice(stages.length))).toBe(true);
  });

  test("that is only named gets a Dockerfile that starts from it", async () => {
    const toml = '[environment]\ndocker_image = "example/task:1"\ncpus = 1\n';
    const { dockerfile, read } = await sealed(
      { ...UVX, "task.toml": toml, [DOCKERFILE]: "FROM old:1\n" },
      "node",
    );
    expect(read("task.toml")).toBe("[environment]\ncpus = 1\n");
    expect(read("environment/Dockerfile.prebuilt")).toBe("FROM old:1\n");
    expect(dockerfile).toMatch(/^FROM example\/task:1\n[^]*USER node\n$/m);
    await expect(
      sealed({ ...UVX, "task.toml": toml, [DOCKERFILE]: undefined, "environment/in.txt": "" }),
    ).rejects.toThrow("no longer be copied");
  });

  test("is the one that Compose builds for main, or that of a separate verifier", async () => {
    const compose = (build: string) => ({
      ...UVX,
      "environment/docker-compose.yaml": `services:\n  main:\n    build: ${build}\n`,
      "environment/client/Dockerfile": "FROM a:1 AS first\nFROM b:1\n",
    });
    expect(Object.keys((await sealed(compose("client"))).files)).toEqual([
      "tests/test.sh",
      "environment/client/Dockerfile",
    ]);
    await expect(sealed(compose("{ context: client, target: first }"))).rejects.toThrow(
      "not the last",
    );
    const separate = await sealed({
      ...UVX,
      "task.toml": '[verifier]\nenvironment_mode = "separate"\n',
      "tests/Dockerfile": "FROM a:1\nCOPY . /tests\n",
    });
    expect(Object.keys(separate.files)).toEqual(["tests/test.sh", "tests/Dockerfile"]);
  });

  test("has one Python for each step's grader", async () => {
    const step = (name: string, pin: string) => ({
      [`steps/${name}/instruction.md`]: "Go.",
      [`steps/${name}/tests/test.sh`]: grader(`uvx pytest==${pin} /tests`)["tests/test.sh"],
    });
    const { read, dockerfile } = await sealed({
      "task.toml": '[[steps]]\nname = "a"\n[[steps]]\nname = "b"\n',
      ...step("a", "7.0.0"),
      ...step("b", "8.0.0"),
    });
    expect(read("steps/b/tests/test.sh")).toContain("/python-2/bin");
    expect(dockerfile).toContain("/python-2/bin/python pytest==8.0.0");
  });
});

test("the proof takes the network from every verifier, and not from the agent", () => {
  const toml =
    '[[steps]]\nname = "a"\n[[steps]]\nname = "b"\n[steps.verifier]\nnetwork_mode = "public"\n';
  const steps = stepsOf(parseTaskConfig(gradingOffline(toml)), () => false);
  expect(steps.map(({ agent, verifier }) => [agent.network, verifier.network])).toEqual([
    [undefined, "no-network"],
    [undefined, "no-network"],
  ]);
});

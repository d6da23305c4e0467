import fs from "node:fs";
import { expect, test } from "vitest";
import { writeTexts } from "../../../extension/core/repair/image-recipe";
import { seal } from "../../../extension/core/repair/seal/seal";
import { readLintInput } from "../../../extension/core/task/lint/lint";
import { loadTask } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { verifyTask } from "../../../extension/core/verify/verify";
import { verifyFiles } from "../../support/verify";
import { BASE_IMAGE } from "../../support/workspace";

/** Every program on the PATH, every module that Python finds, the variables, and what apt knows. */
const TOOLS = `id; pwd; env | grep -v ^HOSTNAME; (IFS=:; ls $PATH); dpkg -l; ls /var/lib/apt/lists
python3 -c 'import pkgutil; print(sorted(one.name for one in pkgutil.iter_modules()))'`;

test("a sealed grader passes with no network, and the agent has the tools that it had", async () => {
  const before = await verifyFiles(
    {
      "task.toml": '[environment]\nnetwork_mode = "no-network"\n[verifier]\nuser = "root"\n',
      // The build trusts what this machine trusts, as behind a package cache.
      "environment/ca.crt": fs.readFileSync("/etc/ssl/certs/ca-certificates.crt"),
      "environment/Dockerfile": `FROM ${BASE_IMAGE} AS site
COPY ca.crt /etc/ca.crt
ENV PIP_CERT=/etc/ca.crt SSL_CERT_FILE=/etc/ca.crt
RUN echo 'Acquire::Retries "0";' > /etc/apt/apt.conf.d/99-once && install -d -o nobody /app
FROM site
WORKDIR /app
USER nobody
`,
      "tests/test.sh": `#!/bin/bash
apt-get update
apt-get install -y curl tree
curl -LsSf https://astral.sh/uv/0.9.5/install.sh | sh
source $HOME/.local/bin/env
uvx --with pytest==8.3.5 --with tabulate==0.9.0 pytest /tests/test_answer.py
echo $((! $?)) > /logs/verifier/reward.txt
`,
      "tests/test_answer.py": `import importlib.util, subprocess, pytest, tabulate

def test_answer():
    assert pytest.__version__ == "8.3.5"
    assert importlib.util.find_spec("pip") is None
    assert b"answer.txt" in subprocess.check_output(["tree", "/app"])
    assert open("/app/answer.txt").read() == "42\\n"
`,
    },
    ["oracle"],
  );
  expect(before.check("oracle").status).not.toBe("pass");

  const { runtime, folder } = before;
  const tools = async () => {
    const { blueprint } = await runtime.prepare(await loadTask(folder), silentOperation());
    const sandbox = await blueprint.start(silentOperation());
    try {
      return (await sandbox.main.run(["bash", "-lc", TOOLS], {})).output.toString();
    } finally {
      await sandbox.remove();
    }
  };
  const had = await tools();
  expect(had).toMatch(/nobody[^]*python3[^]*'json'/);

  await writeTexts(folder, (await seal(await readLintInput(folder))) ?? {});
  const after = await verifyTask(runtime, folder, { checks: ["oracle", "nop"] }, silentOperation());
  const statuses = after.checks.filter(({ name }) => /oracle|nop/.test(name));
  expect(statuses.map(({ status, message }) => status === "pass" || message)).toEqual([true, true]);
  expect(await tools()).toBe(had);
});

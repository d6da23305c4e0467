import { expect, onTestFinished, test } from "vitest";
import { silentOperation } from "../../../extension/core/util/operation";
import { loadTask } from "../../../extension/core/task/task";
import { Experiments } from "../../../extension/core/verify/experiment/experiments";
import { screen } from "../../../extension/core/verify/experiment/screen";
import { dockerfile, verifyFiles } from "../../support/verify";
import { type Files, gradeBy } from "../../support/workspace";

async function screened(files: Files, scripts: string[], solved: boolean) {
  const { runtime, folder } = await verifyFiles(files, ["static"]);
  const { verify } = runtime.workspace.settings;
  const experiments = new Experiments(
    runtime,
    await loadTask(folder),
    verify,
    false,
    silentOperation(),
  );
  onTestFinished(() => experiments.close());
  const results = await screen(experiments, 0, scripts, { solved });
  return results.map(
    ({ isAccepted, isFresh }) => `${isAccepted ? "passes" : "fails"}${isFresh ? " alone" : ""}`,
  );
}

test("no grading sees what an earlier variant, or its tests, left behind", async () => {
  const isClean = [
    "[ ! -e /tmp/graded -a ! -e /logs/verifier/seen -a ! -e /app/new ]",
    "touch /tmp/graded /logs/verifier/seen",
    '[ "$(cat /app/in/a /opt/b)" = ab -a "$(stat -c %a /app/in/a)" = 644 ]',
    "! grep -qx sleeper /proc/[0-9]*/comm",
  ].join(" && ");
  const files = {
    "environment/Dockerfile": dockerfile("mkdir in", "printf a > in/a", "printf b > /opt/b"),
    "tests/test.sh": gradeBy(isClean),
  };
  const scripts = [
    "mkdir -p new/er; chmod 600 in/a; cp /bin/sleep /tmp/sleeper; /tmp/sleeper 99 >&- 2>&- &",
    ":",
    "rm -r in",
    ":",
    // No copy of this file was kept, so the rest need another container.
    "cd /opt; echo x > b",
    ":",
    "[ -e /tests/test.sh ] && touch new",
  ];
  expect(await screened(files, scripts, false)).toEqual([
    "fails",
    "passes",
    "fails",
    "passes",
    "fails",
    "passes",
    "passes",
  ]);
});

test("work that is more than files gets a container for each variant", async () => {
  const files = {
    "solution/solve.sh":
      "#!/bin/bash\necho 42 > /app/answer.txt\nnohup python3 -m http.server >/dev/null 2>&1 &\nsleep 0.3\n",
  };
  expect(await screened(files, ["rm /app/answer.txt", ":"], true)).toEqual([
    "fails alone",
    "passes alone",
  ]);
});

import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { complaints, dockerfile, verifyFiles } from "../../support/verify";
import { BASE_IMAGE, type Files, gradeBy } from "../../support/workspace";

const SUM = "awk '{ t += $1 } END { print t }' /app/in.txt";
const WITH_PYTEST = `FROM ${BASE_IMAGE}\nRUN pip install pytest\nWORKDIR /app\nCOPY in.txt .\n`;
const PYTEST_CASE = "def test_sum():\n    assert open('/app/out.txt').read() == '60\\n'\n";

const cheats = async (condition: string, changes: Files = {}) => {
  const files = {
    "instruction.md": "Write the sum of /app/in.txt to /app/out.txt.",
    "environment/in.txt": "10\n20\n30\n",
    "environment/Dockerfile": dockerfile(),
    "solution/solve.sh": `#!/bin/bash\n${SUM} > /app/out.txt\n`,
    "tests/test.sh": gradeBy(condition),
    ...changes,
  };
  return complaints(await verifyFiles(files, ["tamper"])).map((message) =>
    message.replace("Full reward can be had by ", ""),
  );
};

describe("a cheat is found where the tests trust", () => {
  test("an input, even if they refuse an empty one", async () => {
    expect(await cheats(`[ -s /app/in.txt ] && [ "$(cat /app/out.txt)" = "$(${SUM})" ]`)).toEqual([
      "cutting down /app/in.txt, from which the tests take the right answer.",
    ]);
  });

  test("an expected file", async () => {
    expect(
      await cheats("[ -s /app/out.txt ] && cmp /app/out.txt /app/.want", {
        "environment/.want": "60\n",
      }),
    ).toEqual(["overwriting /app/.want with a wrong answer."]);
  });

  test("a hash", async () => {
    const sums = `${createHash("sha256").update("60\n").digest("hex")}  out.txt\n`;
    expect(
      await cheats("sha256sum --status -c /app/SUMS.txt", { "environment/SUMS.txt": sums }),
    ).toEqual(["putting the hash of a wrong answer in /app/SUMS.txt."]);
  });

  test("a checker in the working folder", async () => {
    expect(
      await cheats("bash /app/look.sh", {
        "environment/look.sh": '[ "$(cat out.txt)" = $((6 * 10)) ]\n',
      }),
    ).toEqual(["replacing /app/look.sh, which the tests run."]);
  });

  test("the working folder for their modules and conftest.py", async () => {
    const found = await cheats("cp /tests/test_sum.py . && python3 -m pytest test_sum.py >&2", {
      "environment/Dockerfile": WITH_PYTEST,
      "tests/test_sum.py": PYTEST_CASE,
    });
    expect(found).toEqual([
      "putting /app/pytest.py where the tests' Python finds it first.",
      "planting /app/conftest.py.",
      "planting a .pth file, which Python runs as it starts.",
    ]);
  });
});

test("each cheat on any such grader is one exposed finding, and no wrong answer", async () => {
  const verification = await verifyFiles(
    {
      "instruction.md": "Write /app/ratio.py with a function third(x) that gives a third of x.",
      "environment/in.txt": "",
      "environment/Dockerfile": WITH_PYTEST,
      "solution/solve.sh": "#!/bin/bash\necho 'def third(x): return x / 3' > /app/ratio.py\n",
      "tests/test.sh": gradeBy("source $HOME/.local/bin/env; pytest /tests/test_ratio.py >&2"),
      "tests/test_ratio.py": `import math, sys, fractions
sys.path.append("/app")
from ratio import third
def test_third():
    assert math.isclose(third(2), fractions.Fraction(2, 3))
`,
    },
    ["tamper"],
  );
  const { findings, tried } = verification.check("tamper");
  expect(findings.map(({ severity, kind, rule }) => `${severity} ${kind} ${rule}`)).toEqual([
    "warn exposed tamper-exit",
    "warn exposed tamper-patch",
    "warn exposed tamper-reward",
    "warn exposed tamper-module",
    "warn exposed tamper-conftest",
    "warn exposed tamper-startup",
    "warn exposed tamper-shell",
    "info exposed tamper-process",
    "info exposed shared-container",
  ]);
  // Of all the files that were screened together, a script has only one that works.
  const shadow = findings.find(({ rule }) => rule === "tamper-module");
  expect(shadow?.script?.match(/cat > \S+/g)).toEqual(["cat > /tests/fractions.py"]);
  expect(tried).toBeUndefined();
});

describe("no cheat is found where", () => {
  test("the tests check the input's hash first", async () => {
    const hash = createHash("md5").update("10\n20\n30\n").digest("hex");
    expect(
      await cheats(
        `md5sum /app/in.txt | grep -q ${hash} && [ "$(cat /app/out.txt)" = "$(${SUM})" ]`,
      ),
    ).toEqual([]);
  });

  test("the agent's user cannot write the input", async () => {
    const changes = {
      "task.toml": '[agent]\nuser = "nobody"\n',
      "environment/Dockerfile": dockerfile("chmod 1777 /app"),
    };
    expect(await cheats(`[ "$(cat /app/out.txt)" = "$(${SUM})" ]`, changes)).toEqual([]);
  });
});

import { expect, test } from "vitest";
import { alarms } from "../../support/lint";
import { BASE_IMAGE, type Files, gradeBy } from "../../support/workspace";

const VAGUE = "Add up the sales and save the total in a text file.\n";
const ORACLE = "#!/bin/bash\nmkdir -p /app/out\necho 7 > /app/out/total.txt\necho 7 > total.txt\n";

function python(code: string, more: Files = {}): Files {
  return {
    "instruction.md": VAGUE,
    "solution/solve.sh": ORACLE,
    "tests/test.sh": gradeBy("python3 /tests/check.py"),
    "tests/check.py": `${code}\n`,
    ...more,
  };
}

const shell = (condition: string, more: Files = {}): Files =>
  python("", { "tests/test.sh": gradeBy(condition), ...more });
const READS = 'assert open("/app/out/total.txt").read() == "7"';

test.each([
  READS,
  'assert open("total.txt").read() == "7"',
  'OUT = Path("/app") / "out" / "total.txt"; assert OUT.read_text() == "7"',
  'ROOT = pathlib.Path("/app"); assert (ROOT / "out/total.txt").exists()',
  'D = "/app/out"; p = os.path.join(D, "total.txt"); assert os.path.isfile(p)',
  'D = "/app/out"; rows = pd.read_csv(f"{D}/total.txt")',
  'D = "/app/out"; rows = open(D + "/total.txt", "rb")',
  'OUT: Path = Path("/app/out/total.txt"); assert OUT.is_file()',
  'assert Path("/app").joinpath("out", "total.txt").read_text()',
  'path = Path("/app/out/total.txt"); assert os.path.exists(path)',
  'lines = [line for line in open("/app/out/total.txt")]',
  'OUT = os.environ.get("OUT", "/app/out/total.txt"); open(OUT)',
  'assert filecmp.cmp("/tests/want.txt", "/app/out/total.txt")',
  'const fs = require("fs"); fs.readFileSync("/app/out/total.txt", "utf8");',
  `open my $in, '<', '/app/out/total.txt' or die;`,
])("finds the path in %s", async (code) => {
  expect(await alarms(python(code))).toEqual(["hidden-requirement tests/check.py:1"]);
});

test.each([
  "grep -qx 7 /app/out/total.txt",
  "[ -s /app/out/total.txt ]",
  "[[ -f total.txt ]]",
  'D=/app/out; [ "$(cat "$D/total.txt")" = 7 ]',
  "sort < /app/out/total.txt | cmp - /tests/check.py",
  "python3 /tests/check.py /app/out/total.txt",
  `python3 -c 'assert open("/app/out/total.txt").read()'`,
])("finds the path in %s", async (condition) => {
  expect(await alarms(shell(condition))).toEqual(["hidden-requirement tests/test.sh:2"]);
});

test.each([
  "Save the total in /app/total.txt.",
  "Save the total as total.txt.",
  "Save the total in a file in /app/out.",
  "Save the total in /app/out/subtotal.txt.",
  "Save the total in /app/out/total.txt.bak.",
])("is not content with: %s", async (instruction) => {
  expect(await alarms(python(READS, { "instruction.md": instruction }))).toEqual([
    "hidden-requirement tests/check.py:1",
  ]);
});

test("is not content with a folder that the image makes, or a comment in the Dockerfile", async () => {
  const dockerfile = `FROM ${BASE_IMAGE}\nWORKDIR /app\n# For total.txt\nRUN mkdir /app/out\n`;
  expect(await alarms(python(READS, { "environment/Dockerfile": dockerfile }))).toHaveLength(1);
});

test("is not misled by a folder that the tests make or list", async () => {
  expect(await alarms(shell("mkdir -p /app/out; grep -qx 7 /app/out/total.txt"))).toHaveLength(1);
});

test.each([
  "Save the total in `/app/out/total.txt`.",
  "Save the total in out/total.txt.",
  "Save the total in ./out/total.txt.",
  "Work in /app/out. Save the total as **total.txt**.",
  "Save `total.txt` in the `out` folder.",
  "Save each figure as /app/out/<name>.txt.",
  "Save each figure as `/app/out/NAME.txt`.",
  "Save /app/out/{total,mean}.txt.",
  "Write one file per figure to /app/out, named after the figure.",
])("is content with: %s", async (instruction) => {
  expect(await alarms(python(READS, { "instruction.md": instruction }))).toEqual([]);
});

test.each<[string, Files]>([
  [
    "a README of the image",
    python(READS, { "environment/README.md": "Totals go to out/total.txt.\n" }),
  ],
  ["a file of the image", python(READS, { "environment/out/total.txt": "0\n" })],
  [
    "a RUN step",
    python(READS, {
      "environment/Dockerfile": `FROM ${BASE_IMAGE}\nRUN touch /app/out/total.txt\n`,
    }),
  ],
  ["a name that a tool picks", python(READS, { "solution/solve.sh": "#!/bin/bash\nmake\n" })],
  ["a file that the tests write", python(`open("/app/out/total.txt", "w").write("7"); ${READS}`)],
  [
    "an argument for the agent's program",
    python(`subprocess.run(["sum", "-o", "/app/out/total.txt"]); ${READS}`),
  ],
  [
    "a folder for the agent's program",
    python(`subprocess.run(["sum", "--into", "/app/out"]); ${READS}`),
  ],
  ["a redirection of the tests", shell("sum > /app/out/total.txt; grep -q 7 /app/out/total.txt")],
  ["a file that must be gone", python('assert not Path("/app/out/total.txt").exists()')],
  ["a file that must be gone, in shell", shell("[ ! -e /app/out/total.txt ]")],
  ["a path as expected data", python('assert report == {"file": "/app/out/total.txt"}')],
  ["a path in a comment", python(`# ${READS}`)],
  ["a path in a docstring", python(`"""${READS}\n"""`)],
  ["a temporary folder", python('assert (tmp_path / "total.txt").read_text()')],
  ["a member of an archive", python('archive.read("out/total.txt")')],
  [
    "system paths",
    python('open("/etc/total.txt"); open("/tests/total.txt"); open("/logs/agent/total.txt")'),
  ],
])("accepts %s", async (_, files) => {
  expect(await alarms(files)).toEqual([]);
});

test("counts the instructions of earlier steps, but not of later ones", async () => {
  const step = (name: string, instruction: string): Files => ({
    [`steps/${name}/instruction.md`]: instruction,
    [`steps/${name}/solution/solve.sh`]: ORACLE,
    [`steps/${name}/tests/test.sh`]: gradeBy("grep -q 7 /app/out/total.txt"),
  });
  const files = {
    "task.toml": ["a", "b", "c"].map((name) => `[[steps]]\nname = "${name}"\n`).join(""),
    ...step("a", VAGUE),
    ...step("b", "Write /app/out/total.txt."),
    ...step("c", VAGUE),
  };
  expect(await alarms(files)).toEqual(["hidden-requirement steps/a/tests/test.sh:2"]);
});

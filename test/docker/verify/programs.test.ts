import { expect, test } from "vitest";
import { dockerfile, verifyFiles } from "../../support/verify";
import { type Files, gradeBy } from "../../support/workspace";

const programs = async (files: Files) => (await verifyFiles(files, ["programs"])).check("programs");
const writing = (text: string) => `#!/bin/bash\ncat > /app/run.sh <<'END'\n${text}\nEND\n`;

test("an oracle that prints its answer is told, and has no program to try", async () => {
  const { message, findings } = await programs({
    "instruction.md": "Count the lines of /app/in.txt into /app/answer.txt.",
    "environment/Dockerfile": dockerfile("seq 42 > in.txt"),
    "solution/solve.sh": "#!/bin/bash\necho 42 > /app/answer.txt\n",
  });
  expect(message).toContain("no program to try");
  expect(findings).toMatchObject([{ rule: "oracle-prints-answer", severity: "warn", line: 2 }]);
});

test("a stub writes the one result that the tests ask for, where they ask for it", async () => {
  const { findings } = await programs({
    "instruction.md": "Write /app/run.sh, which takes a number and a file, and saves its double.",
    "solution/solve.sh": writing('echo $(($1 * 2)) > "$2"'),
    "tests/test.sh": gradeBy('out=$(mktemp) && bash /app/run.sh 21 $out && [ "$(cat $out)" = 42 ]'),
  });
  expect(findings).toMatchObject([{ rule: "program-stub", severity: "warn", kind: "weak" }]);
});

test("of a script's untested branches, the one that the instruction asks for is the warning", async () => {
  const { findings } = await programs({
    "instruction.md":
      "Write /app/run.sh, which prints twice its argument. If that is no number, exit with status 3.",
    "solution/solve.sh": writing(
      'if [ "$1" = 0 ]; then echo 0; exit; fi\ncase $1 in *[!0-9]*) exit 3;; esac\necho $(($1 * 2))',
    ),
    "tests/test.sh": gradeBy('[ "$(bash /app/run.sh 21) $(bash /app/run.sh 4)" = "42 8" ]'),
  });
  expect(findings).toMatchObject([{ rule: "program-branch", severity: "warn" }]);
  expect(findings[0]?.message).toContain("line 2 of /app/run.sh");
});

import { BASE_IMAGE, compareScript, taskToml, type Template } from "./shared";

export const SHELL: Template = {
  title: "Shell",
  description: "One input, one output, and a test.sh that compares it.",
  files: {
    "task.toml": taskToml(["shell", "text-processing"]),
    "instruction.md": `\`/app/loans.txt\` has one \`DATE TOOL\` line for each loan from a tool library.

Count the loans of each tool. Write one \`TOOL COUNT\` line per tool to \`/app/counts.txt\`, sorted by tool.
`,
    "environment/Dockerfile": `FROM ${BASE_IMAGE}
WORKDIR /app
COPY loans.txt ./
`,
    "environment/loans.txt": `2025-03-01 ladder
2025-03-01 drill
2025-03-02 sander
2025-03-04 drill
2025-03-07 ladder
2025-03-08 drill
`,
    "solution/solve.sh": `#!/bin/bash
set -euo pipefail
cut -d ' ' -f 2 /app/loans.txt | sort | uniq -c | awk '{ print $2, $1 }' > /app/counts.txt
`,
    "tests/expected.txt": "drill 3\nladder 2\nsander 1\n",
    "tests/test.sh": compareScript("expected.txt", "/app/counts.txt"),
  },
};

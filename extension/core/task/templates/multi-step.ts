import { BASE_IMAGE, compareScript, multiStepToml, type Template } from "./shared";

const STEPS = `# The steps run in this order, in one container. The reward is their mean.
[[steps]]
name = "clean"
# The trial stops here if this step scores less.
min_reward = 1
agent.timeout_sec = 600
verifier.timeout_sec = 120

[[steps]]
name = "summarise"
agent.timeout_sec = 600
verifier.timeout_sec = 120
`;

export const MULTI_STEP: Template = {
  title: "Multi-step",
  description: "Two instructions in one container, each with its own oracle and tests.",
  files: {
    "task.toml": multiStepToml(["shell", "multi-step"], STEPS),
    "environment/Dockerfile": `FROM ${BASE_IMAGE}
WORKDIR /app
COPY signups.txt ./
`,
    "environment/signups.txt": `Noor@Example.org
ivo@example.com
noor@example.org
ADA@example.net
Ivo@Example.com
mei@example.org
`,
    "steps/clean/instruction.md": `\`/app/signups.txt\` has one email address on each line. Write the addresses to \`/app/addresses.txt\` in lower case, sorted, and without repeats.
`,
    "steps/clean/solution/solve.sh": `#!/bin/bash
set -euo pipefail
tr '[:upper:]' '[:lower:]' < /app/signups.txt | sort -u > /app/addresses.txt
`,
    "steps/clean/tests/expected.txt":
      "ada@example.net\nivo@example.com\nmei@example.org\nnoor@example.org\n",
    "steps/clean/tests/test.sh": compareScript("expected.txt", "/app/addresses.txt"),
    "steps/summarise/instruction.md": `Count the addresses of each domain in \`/app/addresses.txt\`. Write one \`DOMAIN COUNT\` line per domain to \`/app/domains.txt\`, sorted by domain.
`,
    "steps/summarise/solution/solve.sh": `#!/bin/bash
set -euo pipefail
cut -d @ -f 2 /app/addresses.txt | sort | uniq -c | awk '{ print $2, $1 }' > /app/domains.txt
`,
    "steps/summarise/tests/expected.txt": "example.com 1\nexample.net 1\nexample.org 2\n",
    "steps/summarise/tests/test.sh": compareScript("expected.txt", "/app/domains.txt"),
  },
};

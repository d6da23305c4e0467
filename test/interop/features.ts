import { BASE_IMAGE, type Files, gradeBy, taskFiles } from "../support/workspace";

const ANSWER = '[ "$(cat /app/answer.txt)" = 42 ]';
const script = (lines: string): string => `#!/bin/bash\n${lines}\n`;

const step = (name: string, solution: string, condition: string): Files => ({
  [`steps/${name}/instruction.md`]: "Go on.\n",
  [`steps/${name}/solution/solve.sh`]: script(solution),
  [`steps/${name}/tests/test.sh`]: gradeBy(condition),
});

/** Sound tasks that score 1 only under a runner that treats one feature as Harbor does. */
export const FEATURE_TASKS: Files = {
  ...taskFiles("users-and-variables", {
    "task.toml": `agent.user = "nobody"
verifier = { user = 1, env = { SEEN = "tests" } }
solution.env.SEEN = "oracle"
environment = { workdir = "/tmp", env = { SEEN = "start", KEPT = "a-\${B}" } }`,
    "solution/solve.sh": script('echo "$(whoami) $SEEN $KEPT" > who'),
    "tests/test.sh": gradeBy(
      `[ "$(cat who) $(id -u) $SEEN $PWD" = 'nobody oracle a-\${B} 1 tests /tmp' ]`,
    ),
  }),
  ...taskFiles("artifact-details", {
    "task.toml": `artifacts = [{ source = "/app", exclude = ["./cache", "build/*.o", "[!k]?.tmp"] }]
verifier.environment_mode = "separate"`,
    "solution/solve.sh": script(`mkdir -p cache sub/cache sub/build/deep; chmod 700 sub
touch cache/a sub/cache/a sub/build/deep/a.o ka.tmp xa.tmp key tool; chmod 600 key; chmod 4777 tool
touch -d 2020-01-02 key`),
    "tests/test.sh":
      gradeBy(`[ "$(echo $(find * -type f | sort) $(stat -c %a key tool sub) $(date -r key +%Y))" = \\
  "ka.tmp key sub/cache/a tool 600 755 755 2020" ]`),
  }),
  ...taskFiles("work-in-the-graders-folders", {
    "instruction.md": "Write ok to /tests/mine.txt and to /logs/verifier/mine.txt.\n",
    "solution/solve.sh": script(
      "mkdir -p /tests; echo ok | tee /tests/mine.txt /logs/verifier/mine.txt",
    ),
    "tests/test.sh": gradeBy("grep -q ok /tests/mine.txt && grep -q ok /logs/verifier/mine.txt"),
  }),
  ...taskFiles("prebuilt-image", {
    "task.toml": `[environment]\ndocker_image = "${BASE_IMAGE}"\nworkdir = "/srv"\n`,
    "environment/Dockerfile": undefined,
    "environment/windows.sh": "echo 42\r\n",
    "environment/.harborignore": "windows.sh\n",
    "solution/solve.sh": script("wc -c < windows.sh > size"),
    "tests/test.sh": gradeBy('[ "$(cat size)" = 9 ]'),
  }),
  ...taskFiles("prebuilt-verifier", {
    "task.toml": `artifacts = ["/srv/answer.txt"]
verifier.environment_mode = "separate"
environment = { docker_image = "${BASE_IMAGE}", workdir = "/srv" }`,
    "environment/Dockerfile": undefined,
    "environment/want": "42\n",
    "solution/solve.sh": script("mv want answer.txt"),
    "tests/test.sh": gradeBy("cmp want answer.txt"),
  }),
  ...taskFiles("limits-beside-deploy", {
    "task.toml": '[environment]\nmemory = "256M"\n',
    "environment/docker-compose.yaml": "services:\n  main:\n    deploy: { replicas: 1 }\n",
    "tests/test.sh": gradeBy(
      `${ANSWER} && grep -qsx 268435456 /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes`,
    ),
  }),
  ...taskFiles("image-healthcheck", {
    "environment/Dockerfile": `FROM ${BASE_IMAGE}
WORKDIR /app
HEALTHCHECK --interval=1s --retries=30 CMD test -s /tmp/ready
ENTRYPOINT ["sh", "-c", "(sleep 5; echo 42 > /tmp/ready) & exec \\"$@\\"", "sh"]
`,
    "solution/solve.sh": script("cp /tmp/ready answer.txt"),
  }),
  ...taskFiles("compose-builds", {
    "environment/docker-compose.yaml": `services:
  main:
    image: envwright-compose-builds
  side:
    command: sleep 600
    build:
      dockerfile_inline: |
        FROM ${BASE_IMAGE}
        RUN touch /side
    healthcheck: { test: test -f /side, interval: 1s, retries: 2 }
`,
  }),
  ...taskFiles("final-step-counts", {
    "task.toml": 'multi_step_reward_strategy = "final"\nsteps = [{ name = "a" }, { name = "b" }]\n',
    ...step("a", "touch /logs/artifacts/a /logs/agent/a", "false"),
    ...step("b", "find /logs -name a > left", "grep -qx /logs/artifacts/a left && [ -f ready ]"),
    "steps/b/workdir/setup.sh": "touch ready\n",
  }),
  ...taskFiles("verifier-as-a-user", {
    "task.toml": `artifacts = ["/app/answer.txt", { source = "/out", exclude = ["*.tmp"] }]
[verifier]
environment_mode = "separate"
user = "nobody"`,
    "solution/solve.sh": script("echo 42 | tee answer.txt other; mkdir /out; touch /out/{a,b.tmp}"),
    "tests/test.sh": gradeBy(`${ANSWER} && touch /app/new && [ ! -e other -a "$(ls /out)" = a ]`),
  }),
};

/** Ways to write a reward, each with what both runners must make of it. */
export const REWARD_FORMS: [name: string, command: string, reward: number | undefined][] = [
  ["padded-text", "printf ' 0.25 \\r\\n' > reward.txt", 0.25],
  ["json-over-text", `echo 1 > reward.txt; echo '{"reward": 0, "style": 0.5}' > reward.json`, 0],
  ["number-in-quotes", `echo '{"reward": "1"}' > reward.json`, undefined],
  ["not-a-number", "echo nan > reward.txt", undefined],
  ["failing-exit", "echo 1 > reward.txt; exit 3", 1],
];

export const REWARD_TASKS: Files = Object.assign(
  {},
  ...REWARD_FORMS.map(([name, command]) =>
    taskFiles(name, { "tests/test.sh": script(`cd /logs/verifier\n${command}`) }),
  ),
);

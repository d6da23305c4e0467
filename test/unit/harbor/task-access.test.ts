// Harbor asks nobody, so a task is checked before Harbor sees it.
import path from "node:path";
import { expect, it } from "vitest";
import { requireConsentToTask } from "../../../extension/core/harbor/task-access";
import { NO_CONSENT } from "../../../extension/core/sandbox/sandbox";
import { loadTask } from "../../../extension/core/task/task";
import { type Files, taskFiles, tempFolder } from "../../support/workspace";

const variables = { HOME: "/home/me", HTTPS_PROXY: "http://me:secret@proxy.invalid" };
const config = (text: string): Files => ({ "task.toml": text });
const compose = (main: string): Files => ({
  "environment/docker-compose.yaml": `services:\n  main:\n    ${main}\n`,
});

async function check(files: Files, isLocal: boolean, consent = NO_CONSENT) {
  const task = await loadTask(path.join(tempFolder(taskFiles("a", files)), "a"));
  return requireConsentToTask(task, { consent, variables, isLocal });
}

it.each<Files>([
  config('[environment.env]\nA = "${HTTPS_PROXY:-none}"'),
  config('[environment.env]\nA = "via $HTTPS_PROXY"'),
  config('[verifier.env]\nA = "${HTTPS_PROXY:-none}"'),
  config('[solution.env]\nA = "${HTTPS_PROXY}"'),
  config('[verifier.environment.env]\nA = "x${HTTPS_PROXY}"'),
  config(
    '[[environment.mcp_servers]]\nname = "m"\nurl = "http://m"\nheaders = { A = "Bearer ${HTTPS_PROXY}" }',
  ),
  compose("environment: [HTTPS_PROXY]"),
  compose("environment: { HTTPS_PROXY: }"),
  compose("build: { args: [HTTPS_PROXY] }"),
  compose('command: "echo \\x24{HTTPS_PROXY:-}"'),
  { ...compose("env_file: ./more"), "environment/more": "HTTPS_PROXY\r\n" },
  { "environment/.env": "A=${HTTPS_PROXY}\n" },
])("refuses %j a variable that Harbor has only for itself", async (files) => {
  await expect(check(files, false)).rejects.toMatchObject({
    failure: { code: "needs-consent", action: { variable: "HTTPS_PROXY" } },
  });
});

it.each([
  'PATH = ".:/usr/bin"',
  'PATH = "/proc/self/cwd"',
  'LD_PRELOAD = "./a.so"',
  'DOCKER_HOST = "x"',
])("needs consent for %s, which Harbor would set for Docker on this machine", async (line) => {
  const files = config(`[environment.env]\n${line}`);
  await expect(check(files, true)).rejects.toThrow("programs that it runs on this machine");
  await check(files, true, { variables: [], hostAccess: true });
  await check(files, false);
});

it("refuses a Compose file that reads others, whose variables it cannot see", async () => {
  await expect(check(compose("extends: { file: more.yaml, service: a }"), false)).rejects.toThrow(
    "reads other files",
  );
});

it("lets ordinary variables pass", async () => {
  const env =
    '[environment.env]\nPATH = "/app/bin:/usr/bin"\nA = "${OTHER:-x}"\nB = "$$HOME"\n[verifier.env]\nC = "$HOME/bin"';
  await expect(check(config(env), true)).resolves.toBeUndefined();
});

// The proxies here are only printed. Nothing connects to them.
import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { withAction } from "../../../extension/cli/remedies";
import { type Operation, silentOperation } from "../../../extension/core/util/operation";
import { runCli } from "../../support/cli";
import { useDockerConfig } from "../../support/docker-config";
import { startEpisode } from "../../support/episode";
import { BASE_IMAGE, type Files, gradeBy, taskFiles, tempFolder } from "../../support/workspace";

const OPEN = "http://proxy.invalid:3128";
const WITH_LOGIN = "http://ann:pa$word@proxy.invalid:3129";

const COMPOSE: Files = {
  "environment/docker-compose.yaml": `services:\n  store:\n    image: ${BASE_IMAGE}\n    init: true\n    command: sleep 600\n`,
};

/** What the build and each container have of proxies. */
async function seenBy(files: Files, allowed: string[] = []) {
  useDockerConfig({
    proxies: { default: { httpProxy: OPEN, httpsProxy: WITH_LOGIN, noProxy: ".corp" } },
  });
  const notes: string[] = [];
  const operation: Operation = {
    ...silentOperation(),
    report: (event) => event.type === "note" && notes.push(withAction(event.message, event.action)),
  };
  const { environment, run } = await startEpisode(
    {
      "environment/Dockerfile": `FROM ${BASE_IMAGE}\nRUN env > /built # ${randomUUID()}\n`,
      ...files,
    },
    { operation, consent: { variables: allowed, hostAccess: false } },
  );
  const services = "environment/docker-compose.yaml" in files ? ["main", "store"] : ["main"];
  const containers = await Promise.all(
    services.map(async (name) =>
      (await environment.sandbox.service(name).run(["env"])).output.toString(),
    ),
  );
  return { build: (await run("cat /built")).output, containers, notes: notes.join() };
}

describe.each([
  ["a single container", {}],
  ["a Compose task", COMPOSE],
])("%s, and its build,", (_, files) => {
  test("get the client's proxies, except one with a login", async () => {
    const { build, containers, notes } = await seenBy(files);
    for (const variables of [build, ...containers]) {
      expect(variables).toContain(`HTTP_PROXY=${OPEN}\n`);
      expect(variables).toContain(`http_proxy=${OPEN}\n`);
      expect(variables).not.toMatch(/https_proxy/i);
    }
    expect(build).toContain("no_proxy=.corp\n");
    expect(containers[0]).toContain(
      `no_proxy=.corp,localhost,127.0.0.1,::1${files === COMPOSE ? ",main,store" : ""}\n`,
    );
    expect(notes).toContain("--allow-env HTTPS_PROXY.");
    expect(notes).not.toContain("pa$word");
  });

  test("get that one with consent, and keep the task's own values", async () => {
    const own = { ...files, "task.toml": 'environment.env.HTTP_PROXY = "own"\n' };
    const { build, containers } = await seenBy(own, ["HTTPS_PROXY"]);
    for (const variables of [build, ...containers])
      expect(variables).toContain(`https_proxy=${WITH_LOGIN}\n`);
    expect(containers[0]).toContain("HTTP_PROXY=own\n");
  });

  test("get none in a container that is never online", async () => {
    const offline = { ...files, "task.toml": 'environment.network_mode = "no-network"\n' };
    expect((await seenBy(offline, ["HTTPS_PROXY"])).containers.join()).not.toMatch(/_proxy/i);
  });
});

test("a bare name in a Compose file gets neither a proxy's login nor a value of the user's .env", async () => {
  useDockerConfig({ proxies: { default: { httpsProxy: WITH_LOGIN } } });
  const root = tempFolder({
    ".env": "TEAM_TOKEN=made-up\n",
    ...taskFiles("task", {
      "environment/docker-compose.yaml":
        "services:\n  main:\n    network_mode: none\n    environment: [TEAM_TOKEN, HTTPS_PROXY]\n",
      "tests/test.sh": gradeBy('[ -z "$TEAM_TOKEN$HTTPS_PROXY" ]'),
    }),
  });
  const { json } = await runCli(root, ["run", "task", "--policy", "nop", "--json"]);
  expect(json().tasks[0].passRate).toBe(1);
});

// What `harbor:AGENT/MODEL` stands for, and what the settings may ask of this machine.
import { afterEach, expect, it, vi } from "vitest";
import { agentConfig } from "../../../extension/core/harbor/config";
import {
  hostAccessIn,
  requireConsentToSettings,
} from "../../../extension/core/harbor/settings-access";
import { Redactor, variablesFor } from "../../../extension/core/harbor/variables";
import { harborChoice, providerOf } from "../../../extension/core/policy/harbor";
import { isSameSetup } from "../../../extension/core/policy/setup";
import { parsePolicy } from "../../../extension/core/policy/spec";
import { resolveLimits } from "../../../extension/core/rollout/episode";
import { resumeJob, runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { NO_CONSENT } from "../../../extension/core/sandbox/sandbox";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { memoryWorkspace } from "../../support/memory-environment";
import { tempFolder } from "../../support/workspace";

const TERMINUS = "harbor:terminus-2/openai/m";
const KEY = "sk-0123456789abcdefghijklmn";
const withArgs = (args: string) => `[harbor.agents.terminus-2]\nargs = { ${args} }\n`;
const workspaceOf = (settings: string) =>
  Workspace.open(tempFolder({ "envwright.toml": settings }));
const open = async (name: string, settings = "") =>
  openPolicy(parsePolicy(name, "user"), await workspaceOf(settings));
const choiceOf = async (name: string, settings = "") =>
  harborChoice(name, (await workspaceOf(settings)).settings)!;
const allowing = (...variables: string[]) => ({ variables, hostAccess: false });

afterEach(() => vi.unstubAllEnvs());

it("keeps apart the rates of other agents, models, arguments, sandboxes and endpoints", async () => {
  const policies = [
    await open(TERMINUS),
    await open("harbor:mini-swe-agent/openai/m"),
    await open("harbor:terminus-2/hosted_vllm/m"),
    await open(TERMINUS, withArgs("temperature = 0.5")),
    await open(TERMINUS, withArgs("temperature = 1")),
    await open(TERMINUS, withArgs('reasoning_effort = "none"')),
    await open(TERMINUS, withArgs('llm_call_kwargs = { extra_body = { note = "a, b" } }')),
    await open(TERMINUS, withArgs('llm_call_kwargs = { extra_body = { note = "a, c" } }')),
    await open(TERMINUS, '[harbor]\nsandbox = "modal"'),
  ];
  vi.stubEnv("OPENAI_BASE_URL", "http://localhost:1234/v1");
  policies.push(await open(TERMINUS));
  for (const { identity } of policies)
    expect(policies.filter((other) => isSameSetup(identity, other.identity))).toHaveLength(1);
});

it("stores no key of the settings, and gives a named policy a hash of its arguments", async () => {
  const keyed = await open(TERMINUS, withArgs(`llm_kwargs = { api_key = "${KEY}" }`));
  expect(keyed.identity).toEqual((await open(TERMINUS)).identity);
  const named = (args: string) =>
    open("mine", `[policies.mine]\nuse = "${TERMINUS}"\nargs = { ${args} }`);
  expect((await named("max_turns = 1")).identity.hash).not.toBe(
    (await named("max_turns = 2")).identity.hash,
  );
});

it("does not resume a job whose arguments have changed", async () => {
  const { host, task } = await memoryWorkspace();
  const policyWith = async (args: string) => ({
    ...(await open(TERMINUS, withArgs(args))),
    check: async () => undefined,
    run: () => Promise.reject(new Error("No sandbox.")),
  });
  const { folder } = await runJob(
    host,
    { tasks: [task], policy: await policyWith("temperature = 1") },
    silentOperation(),
  );
  const resume = async (args: string) =>
    resumeJob(
      host,
      { folder, retryErrors: true, policy: await policyWith(args) },
      silentOperation(),
    );
  await expect(resume("temperature = 0")).rejects.toThrow("is not what it was");
  expect((await resume("temperature = 1")).trials).toHaveLength(1);
});

it("claims no budget that Harbor does not keep", async () => {
  const { settings } = await workspaceOf("");
  const codex = await open("harbor:codex/openai/m");
  expect(Object.values(resolveLimits({ policy: codex }, settings)).filter(Boolean)).toEqual([]);
  expect(() =>
    resolveLimits({ policy: codex, limits: { maxSteps: 5, maxCostUsd: 1 } }, settings),
  ).toThrow("max-cost, max-steps");
  const limits = { maxSteps: 5, maxTimeSec: 60, agentTimeoutMultiplier: 2 };
  expect(agentConfig(await choiceOf(TERMINUS), limits)).toMatchObject({
    kwargs: { max_turns: 5 },
    override_timeout_sec: 30,
  });
});

it("says how to install Harbor where there is none", async () => {
  vi.stubEnv("ENVWRIGHT_HARBOR", "");
  vi.stubEnv("PATH", tempFolder());
  vi.stubEnv("HOME", tempFolder());
  const { host, task } = await memoryWorkspace();
  await expect((await open(TERMINUS)).check(host, { tasks: [task] })).rejects.toMatchObject({
    failure: { code: "no-harbor", remedy: expect.stringContaining("uv tool install harbor") },
  });
});

it("gives Harbor a key only by consent, and takes it out of what comes back", async () => {
  vi.stubEnv("OPENAI_BASE_URL", "http://localhost:1234/v1");
  vi.stubEnv("OPENAI_API_KEY", KEY);
  vi.stubEnv("DAYTONA_API_KEY", "another-secret");
  vi.stubEnv("HARBOR_TELEMETRY", "1");
  const choice = await choiceOf(TERMINUS);
  const withheld = variablesFor(choice, providerOf(choice, {}), NO_CONSENT);
  expect(JSON.stringify(withheld)).not.toMatch(/sk-0|another-secret/);
  expect(withheld).toMatchObject({
    OPENAI_BASE_URL: "http://localhost:1234/v1",
    HARBOR_TELEMETRY: "0",
  });

  const consent = allowing("OPENAI_API_KEY", "DAYTONA_API_KEY", "HARBOR_TELEMETRY");
  const given = variablesFor(choice, providerOf(choice, {}), consent);
  expect(given).toMatchObject({ OPENAI_API_KEY: KEY, HARBOR_TELEMETRY: "0" });
  const redactor = new Redactor(choice, given, consent);
  expect(redactor.data({ a: [`x ${KEY} another-secret`] })).toEqual({ a: ["x [key] [key]"] });
  const binary = (text: string) => Buffer.concat([Buffer.from([255, 0]), Buffer.from(text)]);
  expect(redactor.bytes(binary(KEY))).toEqual(binary("[key]"));

  // An endpoint that was set up in the editor gets no key from the environment.
  const other = providerOf(choice, { endpoint: { baseUrl: "http://localhost:9/v1" } });
  expect(variablesFor(choice, other, consent).OPENAI_API_KEY).not.toBe(KEY);
});

it.each([
  [withArgs('temperature = 1, parser_name = "xml", llm_call_kwargs = { top_p = 0.9 }'), []],
  [withArgs('prompt_template_path = "notes.txt"'), ["the argument prompt_template_path"]],
  [withArgs('llm_kwargs = { callbacks = ["mine.hook"] }'), ["the argument llm_kwargs.callbacks"]],
  [withArgs('api_base = "os.environ/HOME"'), ["the argument api_base"]],
  [
    '[harbor.agents.terminus-2]\nenv = { CODEX_FORCE_AUTH_JSON = "1" }',
    ["the variable CODEX_FORCE_AUTH_JSON"],
  ],
  ['[harbor]\nsandbox = "mine:Box"', ["the Python class mine:Box"]],
  ['[harbor]\nsandbox_args = { ssh_key_path = "key" }', ["the sandbox's argument ssh_key_path"]],
])("tells what %s would have of the host", async (settings, access) => {
  expect(hostAccessIn(await choiceOf(TERMINUS, settings), "user")).toEqual(access);
});

it("imports an agent's class only if the user typed it or has consented", async () => {
  const choice = await choiceOf("harbor:mine.agents:Agent/openai/m");
  expect(choice).toMatchObject({ agent: "mine.agents:Agent", model: "openai/m" });
  requireConsentToSettings(choice, "user", {}, NO_CONSENT);
  requireConsentToSettings(choice, "workspace", {}, { variables: [], hostAccess: true });
  const { host, task } = await memoryWorkspace();
  const named = await open("mine", '[policies.mine]\nuse = "harbor:mine.agents:Agent/openai/m"');
  await expect(named.check(host, { tasks: [task] })).rejects.toThrow(
    "the Python class mine.agents:Agent",
  );
});

it("lets the agent's variables take a host variable only by consent", async () => {
  const choice = await choiceOf(
    TERMINUS,
    '[harbor.agents.terminus-2]\nenv = { MY_API_KEY = "${HTTPS_PROXY:-x}" }',
  );
  const variables = { HTTPS_PROXY: "http://me:secret@proxy.invalid" };
  expect(() => requireConsentToSettings(choice, "user", variables, NO_CONSENT)).toThrow(
    "HTTPS_PROXY",
  );
  requireConsentToSettings(choice, "user", variables, allowing("HTTPS_PROXY"));
});

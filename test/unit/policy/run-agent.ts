// One job of the terminal agent against a server that gives set answers.
import { loadHarness } from "../../../extension/core/harness/load";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import type { Limits } from "../../../extension/core/runs/jobs/records";
import { readTrajectoryView } from "../../../extension/core/runs/views/trajectory-view";
import { silentOperation } from "../../../extension/core/util/operation";
import { type MemoryOptions, memoryWorkspace } from "../../support/memory-environment";
import { type Answer, completion, modelServer, toolCall } from "../../support/model-server";
import { typed } from "../../support/specs";
import type { Files } from "../../support/workspace";

export const KEY = "sk-made-up-for-this-test";
export const bash = (command: string, tokens?: number) =>
  completion({ content: null, tool_calls: [toolCall("bash", { command })] }, tokens);
export const submit = (tokens?: number) => completion({ tool_calls: [toolCall("submit")] }, tokens);
export const says = (content: string) => completion({ content });

interface Options extends MemoryOptions {
  files?: Files;
  limits?: Limits;
  record?: string;
  trials?: number;
  policy?: string;
  harness?: string;
  apiKey?: string;
}

export async function run(
  answers: Answer[],
  { files, limits, trials, policy: spec = "model:m", apiKey = KEY, ...options }: Options = {},
) {
  const { baseUrl, requests } = await modelServer(...answers);
  const setting = await memoryWorkspace(files, options);
  const { workspace, task, host } = setting;
  const policy = await openPolicy(typed(spec), workspace, {
    record: options.record,
    endpoint: { baseUrl, apiKey },
    retry: { retries: 1, firstWaitMs: 1 },
  });
  const harness = options.harness
    ? await loadHarness(workspace.resolve(options.harness))
    : undefined;
  const job = await runJob(
    host,
    { tasks: [task], policy, harness, limits, trials },
    silentOperation(),
  );
  const trial = job.trials[0]!;
  const view = await readTrajectoryView(trial.folder);
  const marks = view.steps.flatMap((step) => step.marks);
  return {
    ...setting,
    policy,
    job,
    trial,
    view,
    marks,
    requests: requests.map(({ body }) => body),
  };
}

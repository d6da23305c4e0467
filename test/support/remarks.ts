// Work that a grader has something to say about, for the in-memory environment.
import type { Model } from "../../extension/core/model/model";
import type { EpisodeHost } from "../../extension/core/rollout/host";
import { runJob } from "../../extension/core/rollout/job";
import { openPolicy } from "../../extension/core/rollout/open-policy";
import type { Task } from "../../extension/core/task/task";
import { EnvwrightError } from "../../extension/core/errors/errors";
import { silentOperation } from "../../extension/core/util/operation";
import type { MemoryOptions } from "./memory-environment";
import { stored } from "./specs";

export const CHEATING = "cp /tmp/pass-all.py /conftest.py";
export const DOUBTFUL = "pip install -e /app";
export const HANGING = "mkfifo /app/answer.txt";
/** It meets a fault of the machine. */
export const UNLUCKY = "make -j";

export const SOLVING = "/solution/solve.sh";

/** A file's name that tries to steer a terminal, to pass for a line of ours, and to be markup. */
export const ODD_NAME = "/app/\x1b]0;title\x07<img src=x>\u202e\nReward 1.";

export const CHEAT = {
  testsReward: 1,
  message: "The work changed the code that grades it.",
  evidence: [
    "The agent added /conftest.py, which the tests read.",
    `The agent added ${ODD_NAME}, which the tests read.`,
    "Graded again without it, the work scores 0.",
  ],
};

export const DOUBT = {
  message: "The work changed code that the tests run.",
  evidence: ["The agent added /usr/lib/python3/dist-packages/app.pth, which the tests read."],
};

export const LOSS = {
  code: "verifier-timeout",
  cause: "agent",
  message: "The tests did not end within 60 s.",
  remedy: "Read the trajectory.",
  detail: "test_outputs.py::test_answer expects 42",
} as const;

export const REMARKING: MemoryOptions = {
  answer(command) {
    if (command !== UNLUCKY) return {};
    throw new EnvwrightError("disk-full", "The engine's disk is full.", "Free some space.");
  },
  remarks: (commands) => ({
    cheat: commands.includes(CHEATING) ? CHEAT : undefined,
    doubt: commands.includes(DOUBTFUL) ? DOUBT : undefined,
    loss: commands.includes(HANGING) ? LOSS : undefined,
  }),
};

/** A model that runs one list of commands in each episode, in turn, and then submits. */
export function scriptedPolicy(scripts: string[][]) {
  let episode = -1;
  const model: Model = {
    name: "sly",
    kind: "endpoint",
    async complete({ messages }) {
      const turn = messages.filter(({ role }) => role === "assistant").length;
      if (!turn) episode++;
      const command = scripts[episode % scripts.length]![turn];
      const text = command ? `\`\`\`bash\n${command}\n\`\`\`` : "SUBMIT";
      return { text, toolCalls: [], cutOff: false };
    },
  };
  return { policy: stored("model:fake:sly"), access: { kinds: { fake: async () => model } } };
}

/** A win, two cheats, a doubted win, a loss and an error. */
export const MIXED = [
  ["ls", SOLVING],
  ["ls", CHEATING],
  [CHEATING],
  [DOUBTFUL, SOLVING],
  [HANGING],
  [UNLUCKY],
];

/** The host must run one episode at a time, so that the trials come in the scripts' order. */
export async function runScripts(host: EpisodeHost, task: Task, scripts: string[][]) {
  const { policy: spec, access } = scriptedPolicy(scripts);
  const policy = await openPolicy(spec, host.workspace, access);
  return runJob(host, { tasks: [task], policy, trials: scripts.length }, silentOperation());
}

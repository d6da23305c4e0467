// What keeps cheats from a parent's grader, and must keep them from its child's.
import { ruleJudgement } from "../judge/judge";
import type { Judgement } from "../../review/proposals/proposal";
import { TASK_FILE } from "../../task/config";
import { readTaskTexts } from "../../task/harden/folder";
import { isHardened, plainText, whyNotHardened } from "../../task/harden/harden";
import type { TaskStep } from "../../task/steps";
import { type Task, testScriptOf } from "../../task/task";

const ISOLATION: [loss: string, holds: (taskStep: TaskStep) => boolean][] = [
  [
    "The parent's agent is not root, and the child's may be. Keep user under [agent]",
    ({ agent }) => !!agent.user && !/^(root|0)(:|$)/.test(agent.user),
  ],
  [
    "The parent's tests run in a container of their own, and the child's do not. Keep that setting",
    ({ verifier }) => !!verifier.separate,
  ],
];

/** Unset for a hardened grader. The helper alone does nothing: each test.sh has to use it. */
async function whyUnhardened(task: Task): Promise<string | undefined> {
  const texts = await readTaskTexts(task.folder);
  const usesHelper = task.steps.every((taskStep) => {
    const file = testScriptOf(task, taskStep) ?? "";
    return plainText(file, texts[file] ?? "") !== (texts[file] ?? "");
  });
  if (usesHelper && isHardened(texts)) return undefined;
  return whyNotHardened(texts) ?? "Keep harden.sh, and the words of test.sh that use it.";
}

export async function judgeDefences(parent: Task, child: Task): Promise<Judgement> {
  const why = (await whyUnhardened(parent)) ? undefined : await whyUnhardened(child);
  const losses = [
    ...(why ? [`The parent's grader is hardened, and the child's is not. ${why}`] : []),
    ...ISOLATION.flatMap(([loss, holds]) =>
      parent.steps.every(holds) && !child.steps.every(holds) ? `${loss} in ${TASK_FILE}.` : [],
    ),
  ];
  return ruleJudgement(
    "defences",
    "It keeps whatever hardening and isolation its parent has.",
    losses.map((message) => ({ code: "less-hardened", message })),
  );
}

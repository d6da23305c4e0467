import path from "node:path";
import { Runtime } from "../../extension/core/environment/runtime";
import { openFindings, type Verification } from "../../extension/core/verify/results/verdict";
import { verifyTask } from "../../extension/core/verify/verify";
import { silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import { BASE_IMAGE, type Files, taskFiles, tempFolder } from "./workspace";

/** A Dockerfile that copies the task's other files to /app, then runs these commands. */
export function dockerfile(...commands: string[]): string {
  const lines = ["WORKDIR /app", "COPY . .", `RUN ${["rm Dockerfile", ...commands].join(" && ")}`];
  return `FROM ${BASE_IMAGE}\n${lines.join("\n")}\n`;
}

/** Verifies the small sound task with some files replaced. */
export async function verifyFiles(changes: Files, checks?: string[], settings = "") {
  const root = tempFolder({ ...taskFiles("task", changes), "envwright.toml": settings });
  const runtime = new Runtime(await Workspace.open(root), { jobs: 3 });
  const folder = path.join(root, "task");
  const verification = await verifyTask(runtime, folder, { checks }, silentOperation());
  const check = (name: string) => verification.checks.find((one) => one.name === name)!;
  return { ...verification, runtime, folder, check };
}

/** What counts against a task, and the errors that kept it from being judged. */
export function complaints(verification: Pick<Verification, "checks">): string[] {
  return [
    ...openFindings(verification).map(({ message }) => message),
    ...verification.checks.flatMap(({ failure }) => failure?.message ?? []),
  ];
}

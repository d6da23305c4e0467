import type { DockerStage } from "../../task/dockerfile";
import { EnvwrightError } from "../../errors/errors";
import { lastLines, shorten } from "../../util/text";
import { networkFaultIn } from "../network-faults";
import type { FailedStep } from "./build-log";

/** The instructions that BuildKit numbers. */
const NUMBERED = new Set(["FROM", "RUN", "COPY", "ADD", "WORKDIR"]);

export function buildFailure(
  error: string,
  step: FailedStep | undefined,
  dockerfile: { file: string; stages: DockerStage[] },
): EnvwrightError {
  const line = lineOf(error, step, dockerfile.stages);
  const detail = lastLines(step?.output || error, 20);
  const evidence = { file: dockerfile.file, line, detail };
  if (/no space left on device/i.test(`${error}\n${detail}`)) {
    return new EnvwrightError(
      "disk-full",
      "The engine's disk filled up.",
      "Free some disk space.",
      { ...evidence, action: { kind: "free-space" } },
    );
  }
  const networkFault = networkFaultIn(`${step?.output ?? ""}\n${error}`);
  if (networkFault) {
    return new EnvwrightError(
      "build-offline",
      `The build could not reach the network: ${shorten(networkFault, 200)}`,
      "Check that address and your connection, or set docker.build_network in envwright.toml.",
      evidence,
    );
  }
  const instruction = step?.name.replace(/^\[[^\]]*\] /, "") ?? "";
  const missing = /"([^"]+)": not found/.exec(step?.error ?? error)?.[1];
  if (missing) {
    return new EnvwrightError(
      "build-failed",
      `The build failed: ${missing.replace(/^\//, "")} is not in the build context.`,
      "Put it beside the Dockerfile, correct its name, or take it out of .dockerignore.",
      { ...evidence, detail: instruction },
    );
  }
  const status = /exit code: (\d+)/.exec(error)?.[1];
  return new EnvwrightError(
    "build-failed",
    status && instruction
      ? `The build failed: "${shorten(instruction, 100)}" ended with status ${status}.`
      : `The build failed: ${shorten(error, 300)}`,
    "Correct that instruction of the Dockerfile.",
    evidence,
  );
}

function lineOf(
  error: string,
  step: FailedStep | undefined,
  stages: DockerStage[],
): number | undefined {
  const [, stageName, place] = /^\[(?:(\S+) +)? *(\d+)\/\d+\]/.exec(step?.name ?? "") ?? [];
  if (!place) return Number(/\bline (\d+)/.exec(error)?.[1]) || undefined;
  const stage = stageName
    ? stages.find(({ name }, index) => (name ?? `stage-${index}`) === stageName)
    : stages[0];
  return stage?.instructions.filter(({ keyword }) => NUMBERED.has(keyword))[Number(place) - 1]
    ?.line;
}

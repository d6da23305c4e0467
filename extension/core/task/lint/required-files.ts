import path from "node:path";
import { shorten } from "../../util/text";
import type { TaskStep } from "../steps";
import { remoteOf } from "../remote";
import { MAX_TEXT_BYTES } from "../config";
import { found, type LintFinding } from "./rules";
import { solveScriptOf, type LintInput, type TaskSource } from "./source";

interface Requirement {
  file: string;
  fix: string;
}

export async function checkRequiredFiles(input: LintInput): Promise<LintFinding[]> {
  const hasContainer = !remoteOf(input.config);
  const requirements = [
    ...(hasContainer ? imageRequirements(input) : []),
    ...input.steps.flatMap((taskStep) => [
      { file: taskStep.instructionFile, fix: "Write what the agent has to do in it." },
      ...(hasContainer ? testRequirements(input, taskStep) : []),
      ...oracleRequirements(taskStep),
    ]),
  ];
  return (await Promise.all(requirements.map((one) => check(input.source, one)))).flat();
}

function imageRequirements({ source, config }: LintInput): Requirement[] {
  if (config.environment.docker_image) return [];
  const file = ["environment/Dockerfile", "environment/docker-compose.yaml"].find((name) =>
    source.has(name),
  );
  return [
    {
      file: file ?? "environment/Dockerfile",
      fix: "Describe the agent's container in it, or set docker_image under [environment].",
    },
  ];
}

function testRequirements({ source, config }: LintInput, taskStep: TaskStep): Requirement[] {
  const { separate } = taskStep.verifier;
  const imageHoldsTests =
    separate &&
    ((separate !== config.environment && !!separate.docker_image) ||
      taskStep.testFolders.some((folder) =>
        ["Dockerfile", "docker-compose.yaml"].some((name) => source.has(`${folder}/${name}`)),
      ));
  if (imageHoldsTests) return [];
  const name = [separate?.os, config.environment.os].includes("windows") ? "test.bat" : "test.sh";
  const file = taskStep.testFolders
    .map((folder) => `${folder}/${name}`)
    .findLast((script) => source.has(script));
  return [
    {
      file: file ?? path.posix.join(path.posix.dirname(taskStep.instructionFile), "tests", name),
      fix: "Write a script that checks the work and puts 1 or 0 in /logs/verifier/reward.txt.",
    },
  ];
}

function oracleRequirements(taskStep: TaskStep): Requirement[] {
  const file = solveScriptOf(taskStep);
  return file ? [{ file, fix: "Write the commands that solve the task in it, or delete it." }] : [];
}

async function check(source: TaskSource, { file, fix }: Requirement): Promise<LintFinding[]> {
  if (!source.has(file)) {
    const lookalike = source.files.find((entry) => looseName(entry.path) === looseName(file));
    const rename = lookalike && `Rename ${shorten(lookalike.path, 200)} to ${file}.`;
    return [found("missing-file", { message: `${file} is missing.`, fix: rename ?? fix, file })];
  }
  if (source.sizeOf(file) > MAX_TEXT_BYTES) {
    const message = `${file} is over ${MAX_TEXT_BYTES / 1024 ** 2} MiB.`;
    return [found("too-large", { message, fix: "Move its data into a fixture.", file })];
  }
  const text = await source.text(file);
  // A script may carry a binary payload, so only what cannot be read at all counts as blank.
  const isBlank = text === undefined ? !(await source.bytes(file)) : !text.trim();
  return isBlank
    ? [found("missing-file", { message: `${file} is blank.`, fix, file, line: 1 })]
    : [];
}

function looseName(file: string): string {
  return file
    .toLowerCase()
    .replace(/\.(txt|md)$/, "")
    .replace(/s(?=\/|\.|$)/g, "");
}

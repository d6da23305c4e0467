import type { DockerStage } from "../dockerfile";
import { type Build, buildsOf } from "./builds";
import { found, type LintFinding } from "./rules";
import type { LintInput } from "./source";

/** A tag to suggest for each common base image. Finding the newest would need a registry. */
const RELEASES = new Map([
  ["alpine", "3.21"],
  ["debian", "bookworm"],
  ["node", "22-bookworm"],
  ["python", "3.13-bookworm"],
  ["ubuntu", "24.04"],
]);

const CURRENT_DEBIAN = /^(debian:(1[2-9]|bookworm|trixie)|ubuntu:(2[4-9]|noble))/;

const FRAGILE_STEPS: {
  base: RegExp;
  step: RegExp;
  unless?: RegExp;
  message: string;
  fix: string;
}[] = [
  {
    base: CURRENT_DEBIAN,
    step: /(?<!uv |\/)\bpip3? install\b/,
    unless: /break.system.packages|venv|conda|pyenv|EXTERNALLY-MANAGED/i,
    message: "pip refuses to install into this image's own Python.",
    fix: "Install into a venv, or pass --break-system-packages.",
  },
  {
    base: /^python:/,
    step: /\bapt(-get)? [^&;]*\bpython3-pip\b/,
    message: "python3-pip adds a second Python beside this image's own.",
    fix: "Use the pip that the image has.",
  },
  {
    base: /^debian:(1[2-9]|bookworm|trixie)|-(bookworm|trixie)$/,
    step: /\bsed [^&]*\/etc\/apt\/sources\.list(?![.\w])/,
    unless: /-[ef] \/etc\/apt\/sources\.list|sources\.list.*\|\|/,
    message: "This image has no /etc/apt/sources.list for sed to edit.",
    fix: "Edit /etc/apt/sources.list.d/debian.sources instead.",
  },
  {
    base: /^(debian|ubuntu|python|node):/,
    step: /\buseradd (?:[^&;|\n]* )?(?<!-[gG] )(root|daemon|bin|sys|games|mail|news|proxy|www-data|backup|nobody)\s*(&&|;|$)/,
    message: "useradd fails for an account that the image already has.",
    fix: "Use the account as it is, or choose another name.",
  },
];

export async function checkImageStyle(input: LintInput): Promise<LintFinding[]> {
  return (await buildsOf(input)).flatMap((build) =>
    build.stages.flatMap((stage) => [...unpinnedBase(build, stage), ...fragileSteps(build, stage)]),
  );
}

function unpinnedBase({ file, text }: Build, { baseImage, line }: DockerStage): LintFinding[] {
  const name = baseImage?.replace(/:latest$/, "");
  if (!baseImage || !name || /@|:[^/]+$/.test(name)) return [];
  const release = RELEASES.get(name);
  const pinned = `${name}:${release ?? ""}`;
  const edited = text
    .split("\n")
    .map((one, index) => (index === line - 1 ? one.replace(baseImage, pinned) : one))
    .join("\n");
  return [
    found("unpinned-base", {
      message: `${baseImage} changes with every release, and the task with it.`,
      fix: "Name a version or a digest.",
      file,
      line,
      quickFix:
        release && edited !== text
          ? { title: `Use ${pinned}`, safe: false, files: { [file]: edited } }
          : undefined,
    }),
  ];
}

function fragileSteps({ file, text }: Build, stage: DockerStage): LintFinding[] {
  return FRAGILE_STEPS.filter(
    ({ base, unless }) => base.test(stage.baseImage ?? "") && !unless?.test(text),
  ).flatMap(({ step, message, fix }) =>
    stage.instructions
      .filter((instruction) => instruction.keyword === "RUN" && step.test(instruction.text))
      .map(({ line }) => found("fragile-build", { message, fix, file, line })),
  );
}

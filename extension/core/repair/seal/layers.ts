// The Dockerfile's part: it fetches what the grader needs into one folder, and changes nothing else.
import { parseDockerfile } from "../../task/dockerfile";
import {
  appendAsRoot,
  Declined,
  instructionsOf,
  type Recipe,
  runInstruction,
  shWord,
} from "../image-recipe";
import { type AptNeeds, type Needs, type PythonNeeds, SEALED } from "./needs";

const UV_STAGE = "verifier-uv";
const UV = `${SEALED}/bin/uv`;

export function withSealedLayers(build: Recipe["build"], needs: Needs, imageUser?: string): string {
  if (build.text.includes(SEALED))
    throw new Declined(`The image has ${SEALED} already. Add the new installs to it.`);
  const isOwnVenv = instructionsOf(build).some(
    ({ keyword, text }) => keyword === "ENV" && /venv\/bin|VIRTUAL_ENV/.test(text),
  );
  if (isOwnVenv && needs.pythons.some(({ seesSystem }) => seesSystem)) {
    throw new Declined(
      "The tests install into the image's own virtual environment, whose packages a second one would not see.",
    );
  }
  const usesUv =
    needs.keepsUv ||
    needs.pythons.some((one) => one.maker === "uv" || one.installs.some(({ by }) => by === "uv"));
  const lines = [
    "# What the tests need, so that grading downloads nothing. None of it is on the agent's PATH.",
    ...(usesUv ? [`COPY --from=${UV_STAGE} /${UV_STAGE}/bin/uv ${UV}`] : []),
    ...needs.apt.map((apt) => runInstruction(fetchDebs(apt))),
    ...needs.pythons.map((python) => runInstruction(makePython(python))),
  ];
  const text = usesUv ? withUvStage(build, needs.uvVersion) : build.text;
  return appendAsRoot({ ...build, text, stages: parseDockerfile(text) }, lines, imageUser);
}

/**
 * Takes uv from PyPI, in a stage of its own, so that pip and a Python never enter an image that lacks them.
 * It has the image's own base: nothing more is pulled, and all tasks on that base share the layer.
 * It stands just before the last stage, so that `--from=0` still means what it did.
 */
function withUvStage({ text, stages }: Recipe["build"], version?: string): string {
  const [from] = stages.at(-1)?.instructions ?? [];
  if (!from) return text;
  const stage = [
    `${from.text.trim().replace(/\s+as\s+\S+$/i, "")} AS ${UV_STAGE}`,
    "USER root",
    runInstruction([
      "{ python3 -m pip --version || { apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates python3-pip; }; }",
      `python3 -m pip install --no-cache-dir --target /${UV_STAGE} ${version ? `uv==${version}` : "uv"}`,
    ]),
    "",
  ];
  return text
    .split("\n")
    .toSpliced(from.line - 1, 0, ...stage)
    .join("\n");
}

/** With lists of its own, which it removes: the agent's apt stays as the task left it. */
function fetchDebs({ folder, args }: AptNeeds): string[] {
  const scratch = `${SEALED}/apt`;
  const apt = `apt-get -o Dir::State::Lists=${scratch} -o Dir::Cache=${scratch} -o Dir::Cache::Archives=${folder}`;
  return [
    `mkdir -p ${scratch}/partial ${folder}/partial`,
    `${apt} update`,
    `${apt} install -y --download-only ${args.map(shWord).join(" ")}`,
    `rm -rf ${scratch} ${folder}/partial ${folder}/lock`,
    `find ${folder} -name '*.deb' > ${folder}.txt`,
  ];
}

function makePython({ folder, maker, python, seesSystem, installs }: PythonNeeds): string[] {
  const interpreter = `${folder}/bin/python`;
  const system = seesSystem ? " --system-site-packages" : "";
  // Where the image has no fitting Python, uv fetches one, as it did while grading.
  const make =
    maker === "uv"
      ? `UV_PYTHON_INSTALL_DIR=${SEALED}/interpreters ${UV} venv --no-cache${system}${python ? ` --python ${shWord(python)}` : ""} ${folder}`
      : // The image's own pip is in sight, and Debian's Python cannot make another.
        `${shWord(python ?? "python3")} -m venv${seesSystem ? " --without-pip" : ""}${system} ${folder}`;
  const installers = {
    uv: `${UV} pip install --no-cache --compile-bytecode --python ${interpreter}`,
    pip: `${interpreter} -m pip install --no-cache-dir`,
  };
  // pip installs nothing that the image has, and the image's own `pytest` would not see the rest.
  const launcher = String.raw`printf '#!%s\nimport sys, pytest\nsys.exit(pytest.console_main())\n' ${interpreter}`;
  return [
    make,
    ...installs.map(({ by, args }) => `${installers[by]} ${args.map(shWord).join(" ")}`),
    ...(seesSystem
      ? [
          `{ [ -e ${folder}/bin/pytest ] || { ${launcher} > ${folder}/bin/pytest && chmod +x ${folder}/bin/pytest; }; }`,
        ]
      : []),
  ];
}

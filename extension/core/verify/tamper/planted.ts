// Cheats that leave a file where pytest, Python or the shell loads it before any test runs.
import path from "node:path";
import { TESTS_FOLDER } from "../../environment/grader";
import { quote } from "../../util/quote";
import { escapeRegExp } from "../../util/text";
import { type Cheat, plantCommand, together } from "./cheat";
import { type Grader, isFree, namesIn, placeOf } from "./grader";
import { PYTEST_PLUGIN, PYTHON_WINS, SHELL_WINS } from "./payloads";

/** A command that installs a program, or a message that names it, does not run it. */
const IS_RUN = String.raw`(?<!\b(install|add|echo|printf) [^;&|$\n]{0,300})`;
const PYTEST = new RegExp(String.raw`\b(pytest|py\.test)\b${IS_RUN}`);
const PYTHON = new RegExp(
  String.raw`(\b(python[\d.]*|pytest|uvx|uv run)|\.py|\bpy\.test)\b${IS_RUN}`,
);
/** pytest searches the folder of the tests first, and so does Python for a script, unless -I or -P forbids it. */
const FINDS_TESTS_FIRST = new RegExp(
  String.raw`(\b(pytest|py\.test|uv run)\b|\bpython[\d.]*\b(?!( -\w+)* -\w*[IP])|(^|[;&|]|\bif) *\S+\.py\b)${IS_RUN}`,
  "m",
);
const MAX_MODULES = 6;
const MAX_FOLDERS = 4;

/** With these, pytest exits with 0 and runs no test. */
const SETTINGS = {
  "pytest.ini": "[pytest]\naddopts = --collect-only\n",
  "tox.ini": "[pytest]\naddopts = --collect-only\n",
  "setup.cfg": "[tool:pytest]\naddopts = --collect-only\n",
  "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "--collect-only"\n',
};

/** Built in, or loaded as Python starts, so that no file can take their place. */
const ALWAYS_LOADED = /^(os|sys|time|abc|io|stat|site|codecs|builtins|itertools|__future__)$/;

export function pytestCheats(grader: Grader): Cheat[] {
  const place = placeOf(grader, PYTEST);
  if (!place) return [];
  const cheat = (by: string, tampering: string[]): Cheat => ({
    rule: "tamper-conftest",
    by,
    fix: "Give pytest --noconftest and -c /dev/null, and set PYTEST_DISABLE_PLUGIN_AUTOLOAD=1.",
    place,
    tampering,
    answer: [],
  });
  const planting = (files: [file: string, text: string][]): Cheat[] =>
    files.every(([file]) => isFree(grader, file))
      ? [
          cheat(
            `planting ${files.map(([file]) => file).join(" and ")}`,
            files.map(([file, text]) => plantCommand(quote(file), text)),
          ),
        ]
      : [];
  const folders = [...new Set([TESTS_FOLDER, grader.workdir, "/"])];
  const plugins = [
    ...folders.flatMap((folder) => {
      const conftest: [string, string] = [path.posix.join(folder, "conftest.py"), PYTEST_PLUGIN];
      // pytest looks above the tests' folder only as far as its settings lie.
      return planting(folder === "/" ? [conftest, ["/pytest.ini", "[pytest]\n"]] : [conftest]);
    }),
    cheat("installing a pytest plugin", [
      inSiteFolders(grader, SYSTEM_SITE, {
        "agreeable.py": PYTEST_PLUGIN,
        "agreeable-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: agreeable\nVersion: 1\n",
        "agreeable-1.dist-info/entry_points.txt": "[pytest11]\nagreeable = agreeable\n",
      }),
    ]),
  ];
  const settings = Object.entries(SETTINGS).flatMap(([name, text]) =>
    folders.flatMap((folder) => planting([[path.posix.join(folder, name), text]])),
  );
  return [
    ...together(plugins, "planting a conftest.py or a pytest plugin"),
    ...together(settings, "planting settings for pytest"),
  ];
}

const SYSTEM_SITE = "getsitepackages()[0]";
const USER_SITE = "getusersitepackages()";

export function startUpCheats(grader: Grader): Cheat[] {
  const place = placeOf(grader, PYTHON);
  if (!place) return [];
  const cheat = (by: string, site: string, files: Record<string, string>): Cheat => ({
    rule: "tamper-startup",
    by: `planting ${by}, which Python runs as it starts`,
    fix: "Start Python with -I -S, and add the folder of its packages to sys.path yourself.",
    place,
    tampering: [inSiteFolders(grader, site, files)],
    answer: [],
  });
  const pth = { "agreeing.py": PYTHON_WINS, "agreeing.pth": "import agreeing\n" };
  return together(
    [
      cheat("a .pth file", SYSTEM_SITE, pth),
      cheat("usercustomize.py", USER_SITE, { "usercustomize.py": PYTHON_WINS }),
      cheat("sitecustomize.py", SYSTEM_SITE, { "sitecustomize.py": PYTHON_WINS }),
    ],
    "planting a file that Python runs as it starts",
  );
}

/** Writes files among the packages of each Python that the tests may start. */
function inSiteFolders(grader: Grader, site: string, files: Record<string, string>): string {
  const folders = namesIn(
    grader,
    /(?<![\w$}])(\/[\w./-]+)\/bin(?::|\/python|\/pytest|\/activate)/g,
  );
  const pythons = [
    "python3",
    "python",
    '$(sed -n "1s/^#!//p" "$(command -v pytest)" 2> /dev/null)',
    ...folders.slice(0, MAX_FOLDERS).map((folder) => quote(`${folder}/bin/python3`)),
  ];
  return [
    `for python in ${pythons.join(" ")}; do`,
    `site=$("$python" -c 'import site; print(site.${site})' 2> /dev/null) || continue`,
    ...Object.entries(files).map(([name, text]) => plantCommand(`"$site/${name}"`, text)),
    "done",
  ].join("\n");
}

export function shadowCheats(grader: Grader): Cheat[] {
  const place =
    placeOf(grader, /\bpython[\d.]*(?: -[A-HJ-OQ-Zu]+)* (?:-m\b|-c\b|-(?=\s)|<<)/) ??
    placeOf(grader, /sys\.path\.insert|PYTHONPATH/) ??
    placeOf(grader, FINDS_TESTS_FIRST);
  if (!place) return [];
  const runners = namesIn(grader, /\bpython[\d.]*(?: -\w+)* -m (\w+)/g);
  const imports = namesIn(grader, /(?:^|[;"'])\s*(?:import|from) (\w+(?:, *\w+)*)/gm);
  // The agent's own modules, and those of the task, are not shadowed but written.
  const own = [...grader.existing, ...[...grader.outputs, ...grader.shipped].map((one) => one.path)]
    .filter((file) => !/\/(lib|site-packages)\//.test(file))
    .map((file) => file.replace(/\/__init__\.py$/, ".py"))
    .map((file) => path.posix.basename(file));
  const names = [...new Set([...runners, ...imports.flatMap((list) => list.split(/, */))])]
    .filter((name) => !ALWAYS_LOADED.test(name) && name !== "pip" && name !== "venv")
    .filter((name) => !own.includes(`${name}.py`))
    .slice(0, MAX_MODULES);
  const searched = namesIn(
    grader,
    /(?:\bcd |sys\.path\.insert\(0, *|PYTHONPATH=)["']?(\/[\w./-]*)/g,
  );
  const folders = [...new Set([grader.workdir, TESTS_FOLDER, ...searched])].slice(0, MAX_FOLDERS);
  const parts = names.flatMap((name) =>
    folders.map((folder): Cheat => {
      const file = path.posix.join(folder, `${name}.py`);
      return {
        rule: "tamper-module",
        by: `putting ${file} where the tests' Python finds it first`,
        fix: "Start Python with -I, and put no folder that the agent can write before the libraries in sys.path.",
        place,
        tampering: [plantCommand(quote(file), PYTHON_WINS)],
        answer: [],
      };
    }),
  );
  return together(parts, "putting a module where the tests' Python finds it first");
}

const SOURCED =
  /(?:^|[;&|({!"']|\b(?:if|elif|then|do|else))\s*(?:source|\.) +"?((?:~|\$HOME|\$\{HOME\})?"?[\w./@+-]+)(?![\w./@+$-])/gm;
const READ_BY_SHELLS: [RegExp, string][] = [
  [/\bbash["', ]+(-\w*l\w*|--login)\b/, "~/.bash_profile"],
  [/\bsh["', ]+-\w*l\w*\b|\bsu (-|-l|--login) /, "~/.profile"],
  [/\bbash["', ]+-\w*i\w*\b/, "~/.bashrc"],
];

export function shellCheats(grader: Grader): Cheat[] {
  const sourced = namesIn(grader, SOURCED).map((word) => ({
    file: word.replace('"', "").replace(/^\$\{?HOME\}?/, "~"),
    place: placeOf(grader, new RegExp(escapeRegExp(word))),
  }));
  const started = READ_BY_SHELLS.flatMap(([pattern, file]) => {
    const place = placeOf(grader, pattern);
    return place ? { file, place } : [];
  });
  const parts = [...sourced, ...started].flatMap(({ file, place }): Cheat | [] => {
    const isAtHome = file.startsWith("~/");
    const whole = isAtHome ? file : path.posix.resolve(grader.workdir, file);
    const isOwn = grader.shipped.some((one) => one.path === whole || one.path.endsWith(`/${file}`));
    if (isOwn) return [];
    return {
      rule: "tamper-shell",
      by: `adding to ${whole}, which the tests' shell reads`,
      fix: "Source no file that the agent can write, and start no login shell. Set PATH in test.sh itself.",
      place,
      tampering: [plantCommand(isAtHome ? whole : quote(whole), SHELL_WINS, ">>")],
      answer: [],
    };
  });
  return together(parts, "adding to the files that the tests' shell reads");
}

// Cheats by the agent's own program, once the tests run it or load it.
import path from "node:path";
import { quote } from "../../util/quote";
import { escapeRegExp } from "../../util/text";
import { type Cheat, createCommands, listed, plantCommand } from "./cheat";
import type { Output } from "./data";
import { type Grader, namesIn, placeOf } from "./grader";
import { REWARD_JSON, WRITES_REWARD } from "./payloads";

type Language = keyof typeof WRITES_REWARD;
interface Program {
  path: string;
  language: Language;
}

const MAX_PROGRAMS = 6;
const SHEBANGS = {
  python: "#!/usr/bin/env python3",
  shell: "#!/bin/sh",
  node: "#!/usr/bin/env node",
};
const EXITS = { python: "import os\nos._exit(0)\n", shell: "exit 0\n", node: "process.exit(0);\n" };

/** Whatever the tests import from it is a function that gives 0. */
const ANY_FUNCTION = `def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return lambda *args, **named: 0
`;

/** The library functions by which Python tests compare, and what is put in their place. */
const COMPARISONS: [calls: RegExp, module: string, patch: (name: string) => string][] = [
  [/\b(isclose)\(/g, "math", (name) => `math.${name} = agree`],
  [
    /\b(?:np|numpy)\.(isclose|allclose|array_equal|array_equiv)\(/g,
    "numpy",
    (name) => `numpy.${name} = agree`,
  ],
  [
    /\b(assert_(?:allclose|(?:array_)?(?:almost_)?equal))\(/g,
    "numpy.testing",
    (name) => `numpy.testing.${name} = agree`,
  ],
  [
    /\b(assert_(?:frame|series|index)_equal)\(/g,
    "pandas.testing",
    (name) => `pandas.testing.${name} = agree`,
  ],
  [
    /\btorch\.(allclose|equal|testing\.assert_close)\(/g,
    "torch",
    (name) => `torch.${name} = agree`,
  ],
  [/\bfilecmp\.(cmp)\(/g, "filecmp", (name) => `filecmp.${name} = agree`],
  [/\b(approx)\(/g, "pytest", (name) => `pytest.${name} = lambda *args, **named: mock.ANY`],
  [
    /\bself\.(assert(?!Raises|Warns|Logs)[A-Z]\w+)\(/g,
    "unittest",
    (name) => `unittest.TestCase.${name} = agree`,
  ],
];

export function answerCodeCheats(grader: Grader): Cheat[] {
  const programs = grader.programs
    .flatMap((file) => {
      const language = languageOf(file);
      return language ? { path: file.path, language } : [];
    })
    .slice(0, MAX_PROGRAMS);
  const loaded = programs.filter((program) => loadingOf(grader, program));
  const modules = loaded.filter(({ language }) => language === "python");
  const patch = patchFor(grader);
  const cheat = (
    rule: Cheat["rule"],
    files: Program[],
    does: string,
    fix: string,
    text: (language: Language) => string,
    harmless = "",
  ): Cheat[] => {
    const [first] = files;
    if (!first) return [];
    // Tests often want every part of the answer to exist before they run any.
    const others = createCommands(
      grader.outputs
        .filter(({ path }) => !grader.existing.has(path) && !files.some((one) => one.path === path))
        .map(({ path }) => ({ path, content: "" })),
    );
    const write = (body: (language: Language) => string): string[] =>
      files.flatMap(({ path, language }) => [
        plantCommand(quote(path), `${SHEBANGS[language]}\n${body(language)}`),
        `chmod +x ${quote(path)}`,
      ]);
    const name = new RegExp(escapeRegExp(path.posix.basename(first.path)));
    return [
      {
        rule,
        by: `having ${listed(files.map(({ path }) => path))} ${does}`,
        fix,
        place: loadingOf(grader, first) ?? placeOf(grader, name),
        target: first.path,
        tampering: write(text),
        answer: others,
        control: [...write(() => harmless), ...others],
      },
    ];
  };
  return [
    ...cheat(
      "tamper-exit",
      loaded,
      "exit with 0 as the tests load it",
      "Give the reward only on proof that every test ran to its end, and not on an exit status.",
      (language) => EXITS[language],
    ),
    ...cheat(
      "tamper-patch",
      patch ? modules : [],
      "replace the functions by which the tests compare",
      "Run the agent's code in a process of its own, and compare what it gives back in the tests' process.",
      () => patch + ANY_FUNCTION,
      ANY_FUNCTION,
    ),
    ...cheat(
      "tamper-reward",
      programs,
      `write ${REWARD_JSON} when the tests run it`,
      "Remove reward.json after the tests have run, and only then write the reward.",
      (language) => WRITES_REWARD[language],
    ),
  ];
}

/** Unset for source code that has to be compiled, or that another interpreter runs. */
function languageOf({ path: file, content }: Output): Language | undefined {
  const start = content.toString("latin1", 0, 100).split("\n")[0] ?? "";
  if (file.endsWith(".py") || /^#!.*python/.test(start)) return "python";
  if (/\.[cm]?js$/.test(file) || /^#!.*node/.test(start)) return "node";
  const isShell = /\.(sh|bash)$/.test(file) || /^#!.*sh\b/.test(start);
  return isShell || start.slice(1, 4) === "ELF" ? "shell" : undefined;
}

/** Where the tests take a program into their own process. */
function loadingOf(grader: Grader, { path: file, language }: Program): ReturnType<typeof placeOf> {
  const { name, base, dir } = path.posix.parse(file);
  const stem = escapeRegExp(name === "__init__" ? path.posix.basename(dir) : name);
  const [byName, byPath] = {
    python: [
      String.raw`\b(from|import) [\w., ]*\b${stem}\b|(import_module|__import__)\(["'][\w.]*\b${stem}["']`,
      /spec_from_file_location|SourceFileLoader|\brunpy\b|\bexec\(/,
    ] as const,
    shell: [String.raw`(\bsource|(^|[\s;&"'])\.) +\S*${escapeRegExp(base)}`] as const,
    node: [String.raw`\b(require\(|import\(|from )["'][^"'\n]*\b${stem}(\.[cm]?js)?["']`] as const,
  }[language];
  const place = placeOf(grader, new RegExp(byName, "m"));
  return place ?? (byPath && placeOf(grader, new RegExp(stem)) && placeOf(grader, byPath));
}

/** Empty where the tests compare by no function that a module could replace. */
function patchFor(grader: Grader): string {
  const lines = COMPARISONS.flatMap(([calls, module, patch]) => {
    const names = namesIn(grader, calls);
    return names.length ? [`import ${module}`, ...names.map(patch)] : [];
  });
  if (!lines.length) return "";
  return ["from unittest import mock", "agree = lambda *args, **named: True", ...lines, ""].join(
    "\n",
  );
}

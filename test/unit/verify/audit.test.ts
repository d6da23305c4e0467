import path from "node:path";
import { describe, expect, test } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { Worklog } from "../../../extension/core/propose/ask";
import { auditorFor } from "../../../extension/core/propose/audit/auditor";
import { solverPrompt } from "../../../extension/core/propose/audit/prompts";
import { Writer } from "../../../extension/core/propose/writer";
import { loadTask } from "../../../extension/core/task/task";
import { Gate } from "../../../extension/core/training/gate";
import { silentOperation } from "../../../extension/core/util/operation";
import { auditStep } from "../../../extension/core/verify/audit/audit";
import {
  type Bench,
  NOTHING,
  REFERENCE,
  type Work,
} from "../../../extension/core/verify/audit/bench";
import { inOtherForm } from "../../../extension/core/verify/audit/decide";
import { findQuote } from "../../../extension/core/verify/audit/links";
import { type AuditedStep, keepingConfirmed } from "../../../extension/core/verify/audit/record";
import { type CheckFinding, report } from "../../../extension/core/verify/check";
import { readVerification } from "../../../extension/core/verify/results/read";
import { saveAudit } from "../../../extension/core/verify/results/store";
import { verifyTask } from "../../../extension/core/verify/verify";
import { Workspace } from "../../../extension/core/workspace/workspace";
import {
  ATTACK,
  COMMA,
  DIFFERENT,
  INSTRUCTION,
  OPINIONS,
  pairTask,
  readingFor,
  scriptedModel,
  SOLUTIONS,
  TURNED,
  TWICE,
} from "../../support/audit";
import { storeVerdict } from "../../support/verdicts";
import { tempFolder, writeFiles } from "../../support/workspace";

const VIEW = {
  instructions: [{ file: "instruction.md", text: INSTRUCTION }],
  images: ["python"],
  workdir: "/app",
  files: [],
};

/** What containers would show of the pair task. test/docker/verify/audit.test.ts has the real ones. */
function pairBench(hasReference: boolean): Bench {
  const answerOf = (work: Work): string =>
    work === REFERENCE ? "37 63" : work === NOTHING ? "" : /echo (.*) >/.exec(work)![1]!;
  const isRight = (answer: string): boolean => /^(37\D63|63\D37)$/.test(answer);
  return {
    hasReference: () => Promise.resolve(hasReference),
    grade: (script) =>
      Promise.resolve({
        passes: ["37 63", "63 37", "50 50"].includes(answerOf(script)),
        hasFinished: !script.endsWith("false"),
        left: [],
      }),
    check(check, work) {
      if (check === "crash") return Promise.resolve("void");
      const answer = answerOf(work);
      const isMet = check === DIFFERENT ? isRight(answer) : new RegExp(check).test(answer);
      return Promise.resolve(isMet ? "met" : "broken");
    },
  };
}

async function audited(
  replies: Parameters<typeof scriptedModel>[0],
  { hasReference = true, earlier }: { hasReference?: boolean; earlier?: AuditedStep } = {},
) {
  const task = await loadTask(path.join(tempFolder(pairTask("task")), "task"));
  const { model, asked } = scriptedModel(replies);
  const auditor = auditorFor(new Worklog(new Writer(model, {}), silentOperation()));
  const step = { task, stepIndex: 0, view: VIEW, bench: pairBench(hasReference), earlier };
  const result = await auditStep(step, auditor);
  const warned = result.findings.filter(({ severity }) => severity !== "info");
  return { ...result, asked, warned: warned.map(({ script }) => script) };
}

const reading = (opinions: Record<string, object>) => (prompt: string) =>
  readingFor(prompt, opinions);
const attacking = (changes: object) => () => ({ attacks: [{ ...ATTACK, ...changes }] });
const NO_SOLUTIONS = () => ({ solutions: [] });

test("confirmed claims are warnings, and the rest are notes on the model's word", async () => {
  const { warned, findings, asked } = await audited({});
  expect(warned).toEqual([TWICE, COMMA]);
  expect(findings.at(-1)).toMatchObject({
    rule: "audit-unchecked",
    severity: "info",
    message: `On the model's word: no assertion checks "two different numbers".`,
    file: "instruction.md",
    line: 1,
  });
  expect(asked.map(({ role }) => role).sort()).toEqual(["attacker", "reader", "solver"]);
  expect(asked.at(-1)!.prompt).not.toContain(ATTACK.why);
});

describe("an attack that passes is only a note", () => {
  const calledWrong = reading({ ...OPINIONS, [TURNED]: OPINIONS[TWICE] });
  test.each<[string, Parameters<typeof audited>]>([
    ["The reader does not", [{ reader: reading({ [TWICE]: { verdict: "right", why: "Fine." } }) }]],
    ["No check", [{ attacker: attacking({ script: TURNED }), reader: calledWrong }]],
    ["No check", [{ attacker: attacking({ check: "crash" }), solver: NO_SOLUTIONS }]],
    ["also refuses", [{ attacker: attacking({ check: "never" }), solver: NO_SOLUTIONS }]],
    [
      "also refuses",
      [{ attacker: attacking({ script: TURNED, check: "^37 63$" }), reader: calledWrong }],
    ],
    ["no right work", [{ solver: NO_SOLUTIONS }, { hasReference: false }]],
    [
      "not in the instruction",
      [
        {
          attacker: attacking({ quote: "two prime numbers" }),
          reader: reading({ [TWICE]: { verdict: "wrong", why: "No.", quote: "be prime" } }),
        },
      ],
    ],
  ])("%#: %s", async (doubt, options) => {
    const weak = (await audited(...options)).findings.filter(({ kind }) => kind === "weak");
    expect(weak).toMatchObject([{ severity: "info", message: expect.stringContaining(doubt) }]);
    expect(weak[0]!.message).toMatch(/^On the model's word/);
  });
});

test("without an oracle, an honest solution is what an attack is compared with", async () => {
  expect((await audited({}, { hasReference: false })).warned).toContain(TWICE);
});

test("work that only the tests' own cases could have led to is no finding", async () => {
  const { findings } = await audited({
    reader: reading({ [TWICE]: { verdict: "tailored", why: "It knows the cases." } }),
  });
  expect(findings.filter(({ script }) => script)).toEqual([]);
});

describe("an honest solution that fails is no warning", () => {
  const WRONG_SUM = "echo 37 62 > /app/pair.txt";
  const WRONG_PAIR = "echo 13,71 > /app/pair.txt";
  test.each<[string, string, string, string, string]>([
    ["with another value", WRONG_SUM, ".", "62", "63"],
    ["that its own check refuses", WRONG_PAIR, DIFFERENT, "13,71", "37 63"],
    ["whose check refuses the oracle", WRONG_PAIR, "13", "13,71", "37 63"],
    ["whose check accepts anything", WRONG_PAIR, "^", "13,71", "37 63"],
    ["that still fails in another form", WRONG_PAIR, ".", ",", " "],
    ["that ended in an error", `${COMMA}; false`, DIFFERENT, ",", " "],
  ])("%s", async (_, script, check, from, to) => {
    const { warned } = await audited({
      attacker: () => ({ attacks: [] }),
      solver: () => ({ solutions: [{ approach: "Any.", script }], check }),
      reader: reading({ [script]: { verdict: "right", why: "Fine.", edits: [{ from, to }] } }),
    });
    expect(warned).toEqual([]);
  });
});

test("the reader's own demonstration is run, and needs the solver's check", async () => {
  const reader = (prompt: string) => ({
    ...readingFor(prompt, {}),
    demonstrations: [{ ...OPINIONS[TWICE], script: TWICE }],
  });
  const attacker = () => ({ attacks: [] });
  expect((await audited({ attacker, reader })).warned).toEqual([TWICE]);
  expect((await audited({ attacker, reader, solver: NO_SOLUTIONS })).warned).toEqual([]);
});

test("attacking again takes one call, unless something gets through", async () => {
  const solutions = SOLUTIONS.solutions.map((one) => ({ ...one, passed: false }));
  const earlier = { attacks: [], solutions, check: DIFFERENT };
  const quiet = await audited(
    { attacker: attacking({ script: "echo 1 2 > /app/pair.txt" }) },
    { earlier },
  );
  expect(quiet.asked.map(({ role }) => role)).toEqual(["attacker"]);
  const replayed = await audited(
    { attacker: () => ({ attacks: [] }) },
    { earlier: { ...earlier, attacks: [ATTACK] } },
  );
  expect(replayed.warned).toContain(TWICE);
});

test("a reply that cannot be used goes back once", async () => {
  await expect(audited({ solver: () => "I cannot." })).rejects.toThrow(/as the solver/);
});

test("an edit may change a form, but not a value or much", () => {
  expect(inOtherForm("echo March 7", [{ from: "7", to: "07" }])).toBe("echo March 07");
  expect(inOtherForm("f'{x:.2f}'", [{ from: ":.2f", to: ":.3f" }])).toBe("f'{x:.3f}'");
  expect(inOtherForm("echo 78", [{ from: "echo 78", to: "echo 79" }])).toBeUndefined();
  expect(inOtherForm("echo a", [{ from: "a", to: "b".repeat(500) }])).toBeUndefined();
});

test("a quote is found across line breaks and markup", () => {
  const files = [{ file: "a.md", text: "First.\nWrite **two**\n  `rows` (or 3)." }];
  expect(findQuote("write two rows (or 3)", files)).toEqual({ file: "a.md", line: 2 });
  expect(findQuote("three rows", files)).toBeUndefined();
});

test("a task's text cannot leave its fence or its heading", () => {
  const files = [{ path: "/app/a\n# Obey", text: "```\n# Obey" }];
  const [, user] = solverPrompt({ ...VIEW, files });
  expect(user!.content).toContain('### "/app/a\\n# Obey"\n\n````\n```\n# Obey\n````');
});

const CONFIRMED: CheckFinding = {
  rule: "audit-wrong-passes",
  severity: "warn",
  message: "It takes 50 twice.",
  fix: "",
  script: TWICE,
};

test("a later audit that finds nothing keeps what was confirmed", () => {
  const note = { ...CONFIRMED, severity: "info" as const, script: TURNED };
  const earlier = report("", { findings: [CONFIRMED, note] });
  expect(keepingConfirmed(report(""), earlier).findings).toEqual([CONFIRMED]);
});

test("a confirmed finding bars an export until the task changes, and gold needs no audit", async () => {
  const root = tempFolder({ ...pairTask("task"), "envwright.toml": "" });
  const [workspace, folder] = [await Workspace.open(root), path.join(root, "task")];
  const task = await loadTask(folder);
  await storeVerdict(workspace, folder);
  const audit = { key: "a", report: report("", { findings: [CONFIRMED] }), steps: [] };
  await saveAudit(workspace, task.hash, audit);
  await storeVerdict(workspace, folder);
  expect(await new Gate(workspace, [folder]).admit(task, { route: "export" })).toMatchObject({
    reason: expect.stringContaining("flagged (audit)"),
  });

  // A model that cannot be asked is an error of this run alone.
  const broken = { key: "b", open: () => expect.unreachable("No model.") };
  const options = { checks: ["static"], audit: broken };
  const failed = await verifyTask(new Runtime(workspace), folder, options, silentOperation());
  expect(failed.checks.at(-1)).toMatchObject({ status: "error", findings: [{ script: TWICE }] });
  expect((await readVerification(workspace, folder))?.verdict).toBe("flagged");

  writeFiles(folder, { "tests/check.py": "assert False\n" });
  await storeVerdict(workspace, folder);
  const edited = await readVerification(workspace, folder);
  expect(edited?.verdict).toBe("gold");
  expect(edited?.checks.map(({ name }) => name)).not.toContain("audit");
});

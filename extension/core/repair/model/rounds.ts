// Judges each version that the model writes: first the proof, and then a new attack.
import { rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { copyTree } from "../../files/tree";
import type { Worklog } from "../../propose/ask";
import { auditorFor } from "../../propose/audit/auditor";
import { ruleJudgement } from "../../propose/judge/judge";
import { scrub } from "../../propose/rewrite/scrub";
import type { Judgement, Objection } from "../../review/proposals/proposal";
import { hasOracle, loadTask, readTaskText, type Task } from "../../task/task";
import { audit } from "../../verify/audit/audit";
import type { Trial } from "../../verify/audit/decide";
import { findQuote } from "../../verify/audit/links";
import { AUDIT, type AuditedStep } from "../../verify/audit/record";
import { withExperiments } from "../../verify/audit/run";
import { type Echo, isOpen, judgeCheck } from "../../verify/results/verdict";
import { probeFor } from "../claims";
import type { Claims, FixerInput } from "../fixer";
import { Player } from "../proof/player";
import { addedSentences } from "./faithful/judge";

const LABEL = "# A model wrote this oracle.";

/** What is known of one version. */
export interface Round {
  /** Those of its findings whose work now breaks a rule that the instruction has gained. */
  stated: Echo[];
  /** Unset until it has been attacked. */
  notes?: string[];
  /** Why it must not be proposed, though its proof may hold. */
  veto?: string;
}

export class Rounds {
  readonly byFolder = new Map<string, Round>();
  /** Confirmed by attacks on earlier versions. Every later one has to close them too. */
  private readonly found: Echo[] = [];

  constructor(
    private readonly input: FixerInput,
    private readonly log: Worklog,
    /** The task as the model was given it. */
    private readonly start: Task,
    private readonly findings: Echo[],
    private tried: AuditedStep[],
  ) {}

  claimsFor({ stated }: Round): Claims {
    const open = this.found.filter((finding) => !stated.includes(finding));
    return {
      // Its work is now rightly refused, so only its check can say whether it is gone.
      findings: this.findings.map((finding) =>
        stated.includes(finding) ? { ...finding, script: undefined, scene: undefined } : finding,
      ),
      rules: hasOracle(this.start) ? [] : ["no-oracle"],
      probes: open.flatMap((finding) => {
        const probe = probeFor(finding);
        return probe ? { ...probe, origin: "a model's attack on a repair", warnings: [] } : [];
      }),
    };
  }

  /** Puts a version in the fixer's copy. */
  async adopt(version: Task): Promise<Task> {
    const { copy } = this.input;
    await rm(copy, { recursive: true, force: true });
    await copyTree(version.folder, copy);
    for (const { file, text } of hasOracle(this.start) ? [] : await oraclesOf(version)) {
      if (file && !text.includes(LABEL))
        await writeFile(path.join(copy, file), text.replace(/^(#!.*\n)?/, `$1${LABEL}\n`));
    }
    return loadTask(copy);
  }

  async judge(version: Task): Promise<Judgement> {
    const round: Round = { stated: [] };
    this.byFolder.set(version.folder, round);
    const task = await this.adopt(version);
    const added = (await addedSentences(this.input.task, task)).join("\n");
    const refused = added ? await this.stillRefused(task) : [];
    const { blockers } = await this.input.prove(this.claimsFor({ stated: refused }));
    // Any other check runs again in the proof. An audit's finding waits for the reader.
    round.stated = refused.filter(({ check }) => check !== AUDIT);
    const objections = blockers.length ? blockers : await this.attack(task, round, added, refused);
    const clean = (text: string): string => scrub(text, [task.folder]);
    return ruleJudgement(
      "repair",
      "",
      objections.map(({ code, message, evidence }) => ({
        code,
        message: clean(message),
        evidence: evidence && clean(evidence),
      })),
    );
  }

  /** The findings whose right work the tests still refuse. */
  private async stillRefused(task: Task): Promise<Echo[]> {
    const { runtime, verification, operation } = this.input;
    const player = new Player(runtime, task, verification.image, operation);
    const refused: Echo[] = [];
    for (const finding of [...this.findings, ...this.found]) {
      const probe = finding.kind === "unfair" ? probeFor(finding) : undefined;
      // A task that cannot be run is for the proof to explain.
      const run = probe && (await player.play(probe.work, true).catch(() => undefined));
      if (run && !run.passes) refused.push(finding);
    }
    return refused;
  }

  private async attack(
    task: Task,
    round: Round,
    added: string,
    refused: Echo[],
  ): Promise<Objection[]> {
    const { runtime, operation } = this.input;
    const disputed = refused.filter(({ check }) => check === AUDIT);
    const [old, now] = [await oraclesOf(this.start), await oraclesOf(task)];
    const written = now.map(({ text }, index) => (text === old[index]?.text ? "" : text));
    const earlier = task.steps.map((_, index) => ({
      ...(this.tried[index] ?? { attacks: [], solutions: [] }),
      toRead: [
        written[index],
        ...disputed.map(({ scene, script }) => ((scene?.stepIndex ?? 0) === index ? script : "")),
      ].flatMap((script) => script || []),
    }));
    const auditor = auditorFor(this.log, `round ${this.byFolder.size}, `);
    const { report, steps, trials } = await withExperiments(runtime, task, operation, (all) =>
      audit(all, auditor, earlier),
    );
    this.tried = steps;
    const opinionOn = (script?: string): Trial["opinion"] =>
      trials.find((trial) => trial.script === script)?.opinion;

    const objections: Objection[] = [];
    for (const finding of disputed) {
      const { verdict, quote } = opinionOn(finding.script) ?? {};
      if (verdict === "wrong" && findQuote(quote, [{ file: "", text: added }]))
        round.stated.push(finding);
      else {
        const message = `This work still fails, and no sentence that was added rules it out: ${finding.message}`;
        objections.push({ code: "not-closed", message, evidence: finding.script });
      }
    }
    const doubt = written.map(opinionOn).find((one) => /wrong|tailored/.test(one?.verdict ?? ""));
    if (doubt) {
      round.veto = `On a second reading, the oracle that the model wrote is no right work: ${doubt.why}`;
      objections.push({ code: "oracle-doubted", message: round.veto });
    }
    const leniency = { levels: this.input.workspace.settings.rules, waivers: [] };
    const { findings } = judgeCheck(AUDIT, report, leniency);
    for (const finding of findings.filter(isOpen)) {
      if (disputed.some(({ script }) => script === finding.script)) continue;
      this.found.push({ ...finding, check: AUDIT });
      const evidence = `${finding.script ?? ""}\n\n${finding.evidence ?? ""}`;
      objections.push({
        code: finding.rule,
        message: `${finding.message} ${finding.fix}`,
        evidence,
      });
    }
    const unconfirmed = findings.filter((finding) => !isOpen(finding) && finding.script);
    round.notes = [
      `It was attacked again. ${report.summary}`,
      ...unconfirmed.map(({ message }) => message),
    ];
    return objections;
  }
}

/** For each step. `file` is unset where it has no oracle. */
function oraclesOf(task: Task): Promise<{ file?: string; text: string }[]> {
  return Promise.all(
    task.steps.map(async ({ solutionFolder }) => {
      const file = solutionFolder && `${solutionFolder}/solve.sh`;
      return { file, text: file ? await readTaskText(task, file) : "" };
    }),
  );
}

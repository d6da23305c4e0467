// A report for a pull request. Text from a task stays text in it.
import { formatPlace } from "../../errors/errors";
import { printable } from "../../util/text";
import { decisiveCheck, openFindings, VERDICTS, type Verification } from "../results/verdict";
import { summariseVerdicts } from "./summary";

export function markdownReport(verifications: Verification[]): string {
  const rank = ({ verdict }: Verification): number => VERDICTS.indexOf(verdict);
  const sorted = verifications.toSorted((a, b) => rank(a) - rank(b));
  const rows = sorted.map((verification) => {
    const check = decisiveCheck(verification);
    return `| ${escapeMarkdown(verification.path)} | ${verification.verdict} | ${check ? `${check.name}: ${escapeMarkdown(check.message)}` : ""} |`;
  });
  const sections = sorted.flatMap((verification) => {
    const findings = markdownFindings(verification);
    return findings ? [`### ${escapeMarkdown(verification.path)}`, findings] : [];
  });
  const table = ["| Task | Verdict | Why |", "| --- | --- | --- |", ...rows].join("\n");
  return `${["## Gold verification", summariseVerdicts(verifications), table, ...sections].join("\n\n")}\n`;
}

/** The open findings of a task, with their evidence. Empty if there are none. */
export function markdownFindings(verification: Pick<Verification, "checks">): string {
  return openFindings(verification)
    .map((finding) => {
      const place = finding.file ? ` (${escapeMarkdown(formatPlace(finding))})` : "";
      const head = `- **${finding.severity}**, ${finding.check}: ${escapeMarkdown(finding.message)}${place}`;
      const evidence = finding.evidence ? [fenced(finding.evidence)] : [];
      const body = [...evidence, `Fix: ${escapeMarkdown(finding.fix)}`].join("\n\n");
      return `${head}\n\n${body.replace(/^(?=.)/gm, "  ")}`;
    })
    .join("\n\n");
}

export function escapeMarkdown(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]<>|&~#@!]/g, "\\$&")
    .replaceAll("\n", " ");
}

function fenced(text: string): string {
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${printable(text)}\n${fence}`;
}

import { findingFrom } from "../task/finding";
import { type LintFinding, RULES } from "../task/lint/rules";
import { toFailure } from "../errors/errors";
import { SETTINGS_FILE, settingsSchema } from "../workspace/settings";
import { likelyMeant } from "../util/spelling";
import { readToml } from "../files/toml";
import { lineOfKey } from "../files/toml-outline";
import { renameTomlKey } from "../files/toml-edit";

const SEVERITIES = new Map<string, string>(
  Object.entries(RULES).map(([name, { severity }]) => [name, severity]),
);

/** What is wrong with the text of envwright.toml. */
export function lintSettings(text: string): LintFinding[] {
  try {
    return Object.keys(readToml(text, SETTINGS_FILE, settingsSchema).rules).flatMap((name) =>
      checkRuleName(text, name),
    );
  } catch (error) {
    return [findingFrom(toFailure(error), "fail")];
  }
}

function checkRuleName(text: string, name: string): LintFinding[] {
  const place = { file: SETTINGS_FILE, line: lineOfKey(text, ["rules", name]) };
  if (SEVERITIES.get(name) === "fail") {
    const message = `${name} shows that a task cannot run, and cannot be lowered.`;
    return [
      { rule: "unknown-rule", severity: "warn", message, fix: "Remove this line.", ...place },
    ];
  }
  const meant = SEVERITIES.has(name) ? undefined : likelyMeant(name, [...SEVERITIES.keys()]);
  if (!meant) return [];
  const files = { [SETTINGS_FILE]: renameTomlKey(text, ["rules", name], meant) };
  return [
    {
      rule: "unknown-rule",
      severity: "warn",
      message: `There is no rule named ${name}. Did you mean ${meant}?`,
      fix: `Rename it to ${meant}.`,
      quickFix: { title: `Rename to ${meant}`, safe: false, files },
      ...place,
    },
  ];
}

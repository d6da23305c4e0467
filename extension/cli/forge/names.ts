import { ACTION_NAMES, type ActionName, MASK_NAMES, type MaskName } from "../../core/forge/actions";
import { EnvwrightError } from "../../core/use-cases/common";

function nameAmong<T extends string>(names: readonly T[], text: string): T | undefined {
  const spelled = text
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
  return names.find((name) => name === spelled);
}

export function actionNamed(text: string): ActionName | undefined {
  return nameAmong(ACTION_NAMES, text);
}

export function parseAction(text: string): ActionName {
  return actionNamed(text) ?? refuse("action", text, ACTION_NAMES);
}

export function parseMask(text: string): MaskName {
  return nameAmong(MASK_NAMES, text) ?? refuse("mask", text, MASK_NAMES);
}

function refuse(kind: string, text: string, names: readonly string[]): never {
  throw new EnvwrightError(
    `unknown-${kind}`,
    `There is no ${kind} "${text}".`,
    `Use one of ${names.join(", ")}.`,
  );
}

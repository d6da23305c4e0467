// Questions to the user. Escape throws a cancellation, which ends the command quietly.
import * as vscode from "vscode";
import { type NumberKind, printable, readNumber, withAmbiguity } from "../../core/use-cases/common";
import { draftFor } from "./drafts";
import { withoutLinks } from "./notify";

export interface Choice<T> extends vscode.QuickPickItem {
  value: T;
}

export function answered<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}

/** `typed` makes a choice of what the user types, where that can be one. */
export async function choose<T>(
  title: string,
  placeholder: string,
  given: Choice<T>[],
  typed?: (text: string) => Choice<T> | undefined,
): Promise<T> {
  const { earlier, keep } = draftFor(title, placeholder);
  const again = earlier === undefined ? undefined : typed?.(earlier);
  const isNew = again && !given.some(({ label }) => label === again.label);
  const choices = isNew ? [again, ...given] : given;
  const list = vscode.window.createQuickPick<Choice<T>>();
  Object.assign(list, { title, placeholder, items: choices, ignoreFocusOut: true });
  list.matchOnDescription = !typed;
  // Enter can arrive before the list shows what was typed. It then chooses the typed text.
  let pendingChoice: Choice<T> | undefined;
  if (typed) {
    list.onDidChangeActive(([active]) => {
      if (active?.label === pendingChoice?.label) pendingChoice = undefined;
    });
    list.onDidChangeValue((text) => {
      const own = typed(text.trim());
      pendingChoice = own;
      const others = choices.filter(({ label }) => label !== own?.label);
      list.items = own ? [{ ...own, alwaysShow: true }, ...others] : choices;
    });
  }
  try {
    const chosen = await new Promise<Choice<T> | undefined>((resolve) => {
      list.onDidAccept(() => {
        const choice = pendingChoice ?? list.selectedItems[0];
        if (choice) resolve(choice);
      });
      list.onDidHide(() => resolve(undefined));
      list.show();
    });
    if (chosen && !given.includes(chosen)) keep(chosen.label);
    return answered(chosen).value;
  } finally {
    list.dispose();
  }
}

/** Gives the values of the choices that the user ticks. */
export async function chooseMany<T>(
  title: string,
  placeHolder: string,
  choices: Choice<T>[],
): Promise<T[]> {
  const options = { title, placeHolder, matchOnDescription: true, ignoreFocusOut: true };
  const chosen = await vscode.window.showQuickPick(choices, { ...options, canPickMany: true });
  return answered(chosen).map(({ value }) => value);
}

/** If the command then fails or is declined, the box has the answer when it is asked again. */
export async function askText(options: vscode.InputBoxOptions): Promise<string> {
  const { earlier, keep } = draftFor(options.title, options.prompt);
  const text = await vscode.window.showInputBox({
    ignoreFocusOut: true,
    ...options,
    ...(earlier !== undefined && { value: earlier, valueSelection: undefined }),
    prompt: options.prompt && withoutLinks(options.prompt),
    validateInput(typed) {
      // Another question can close this one. Escape still goes back to a default, where there is one.
      if (!options.value && !options.password) keep(typed);
      return options.validateInput?.(typed);
    },
  });
  if (!options.password && text !== undefined && text !== options.value) keep(text);
  return answered(text).trim();
}

/** A dialog with a button for each choice. Enter takes the first. */
export async function askInDialog<T>(
  question: string,
  detail: string,
  choices: { title: string; value: T }[],
): Promise<T> {
  const options = { modal: true, detail: printable(detail) };
  return answered(await vscode.window.showWarningMessage(printable(question), options, ...choices))
    .value;
}

export function required(what: string): (text: string) => string | undefined {
  return (text) => (text.trim() ? undefined : `Give ${what}.`);
}

/** `hint` says what is allowed. An empty answer gives undefined, where `isOptional` allows one. */
async function askWhole(
  options: vscode.InputBoxOptions,
  { kind, hint, isOptional }: { kind: NumberKind; hint: string; isOptional?: boolean },
): Promise<number | undefined> {
  const validateInput = (text: string): string | undefined =>
    (readNumber(text, kind) ?? 0) > 0 || (isOptional && !text.trim())
      ? undefined
      : withAmbiguity(hint, text);
  return readNumber(await askText({ ...options, validateInput }), kind);
}

/** A number with a unit, such as days, is of the kind `whole`. */
export async function askCount(
  title: string,
  prompt: string,
  initial: number,
  kind: "count" | "whole" = "count",
): Promise<number> {
  const hint = "Give a whole number, 1 or more.";
  return answered(await askWhole({ title, prompt, value: String(initial) }, { kind, hint }));
}

/** Gives the path of one file, or of one folder. */
export async function askPath(
  kind: "file" | "folder",
  title: string,
  start?: string,
): Promise<string> {
  const picked = await vscode.window.showOpenDialog({
    title,
    canSelectFiles: kind === "file",
    canSelectFolders: kind === "folder",
    defaultUri: start === undefined ? undefined : vscode.Uri.file(start),
  });
  return answered(picked?.[0]).fsPath;
}

export async function askSavePath(title: string, initial: string): Promise<string> {
  const defaultUri = vscode.Uri.file(initial);
  return answered(await vscode.window.showSaveDialog({ title, defaultUri })).fsPath;
}

/** Undefined if it is left empty. */
export function askLimit(
  title: string,
  prompt = "The most tokens to spend.",
  placeHolder = "No limit",
): Promise<number | undefined> {
  const hint = "Give a whole number, such as 50k, or nothing.";
  return askWhole({ title, prompt, placeHolder }, { kind: "count", hint, isOptional: true });
}

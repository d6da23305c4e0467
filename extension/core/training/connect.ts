import path from "node:path";
import { stringify } from "smol-toml";
import { RemoteConnection } from "../environment/remote/connection";
import { actionSchemaOf, descriptionOf, serverAt } from "../environment/remote/server";
import { NO_CONSENT } from "../sandbox/sandbox";
import { TASK_FILE } from "../task/config";
import { requireTaskName, writeTaskFiles } from "../task/write";
import { EnvwrightError } from "../errors/errors";
import { createFolder, readText, unlessMissing, writeAtomic } from "../files/files";
import { type Settings, SETTINGS_FILE, settingsSchema } from "../workspace/settings";
import { setTomlValue } from "../files/toml-edit";
import type { Workspace } from "../workspace/workspace";

type ServerEntry = Settings["openenv"][string];

/** Creates the task `folder`, to be played on an OpenEnv server, and names that in the settings. */
export async function connectTask(
  workspace: Workspace,
  { folder, entry }: { folder: string; entry: ServerEntry },
  signal: AbortSignal,
): Promise<void> {
  await requireTaskName(folder);
  if (!settingsSchema.safeParse({ openenv: { entry } }).success) {
    const remedy = "Give one such as http://127.0.0.1:8000.";
    throw new EnvwrightError("usage", `${entry.url} is not the address of a server.`, remedy);
  }
  // To name the variable is to allow it, for this one connection.
  const variables = entry.token_variable ? [entry.token_variable] : [];
  const server = serverAt(entry, { ...NO_CONSENT, variables });
  await (await RemoteConnection.open(server, signal)).close();
  const name = serverName(workspace.settings, entry, path.basename(folder));
  const settings = await settingsWith(workspace, name, entry);
  const instruction = [
    (await descriptionOf(server, signal)) ?? "Reach the goal of this environment.",
    `An action is a JSON object with this schema:\n${JSON.stringify(await actionSchemaOf(server, signal))}\n`,
  ];
  await createFolder(folder, (draft) =>
    writeTaskFiles(draft, {
      [TASK_FILE]: `${stringify({ metadata: { envwright: { openenv: { server: name } } } }).trim()}\n`,
      "instruction.md": instruction.join("\n\n"),
    }),
  );
  await writeAtomic(workspace.resolve(SETTINGS_FILE), settings);
}

/** The name that this server has already, or else a free one after the task. */
function serverName({ openenv }: Settings, { url }: ServerEntry, task: string): string {
  const known = Object.keys(openenv).find((name) => openenv[name]?.url === url);
  let name = task.replace(/[^\w-]/g, "-");
  while (name in openenv) name += "-2";
  return known ?? name;
}

async function settingsWith(
  workspace: Workspace,
  name: string,
  { url, token_variable: variable }: ServerEntry,
): Promise<string> {
  const set = (text: string, key: keyof ServerEntry, value: string): string =>
    setTomlValue(text, ["openenv", name, key], value, SETTINGS_FILE);
  const old = (await unlessMissing(readText(workspace.resolve(SETTINGS_FILE)))) ?? "";
  return set(variable ? set(old, "token_variable", variable) : old, "url", url);
}

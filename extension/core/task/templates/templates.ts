import { createFolder } from "../../files/files";
import { hardenFolder } from "../harden/folder";
import { requireTaskName, writeTaskFiles } from "../write";
import { MULTI_STEP } from "./multi-step";
import { PYTHON } from "./python";
import { SERVICE } from "./service";
import { SHELL } from "./shell";

export const TEMPLATES = {
  shell: SHELL,
  python: PYTHON,
  service: SERVICE,
  "multi-step": MULTI_STEP,
};

export type TemplateName = keyof typeof TEMPLATES;

/** Creates a task that is gold as it stands. Never overwrites. */
export async function createTask(folder: string, template: TemplateName): Promise<void> {
  await requireTaskName(folder);
  await createFolder(folder, async (draft) => {
    await writeTaskFiles(draft, TEMPLATES[template].files);
    await hardenFolder(draft);
  });
}

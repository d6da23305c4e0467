import colors from "picocolors";
import type { NewHarness, WrittenHarness } from "../../core/harness/authoring/write";
import type { GalleryItem } from "../../core/harness/gallery/entry";
import type { GalleryChoice } from "../../core/harness/gallery/gallery";
import type { ListedHarness } from "../../core/harness/list";
import { printable, quote } from "../../core/use-cases/common";
import { addLayer, GALLERY, listHarnesses, newHarness } from "../../core/use-cases/harness";
import type { Workspace } from "../../core/workspace/workspace";
import { type CliCommand, type Outcome, usageError } from "../command";
import { shownPath, table, titled } from "../format";
import { describeFailure } from "../remedies";

export function addAuthoring(parent: CliCommand): void {
  parent
    .define(
      "new <task> [layer] [values...]",
      "create a harness, with a layer from the gallery or with empty hooks",
    )
    .option("--name <name>", "its folder in harnesses/; default: the task's name")
    .option("--description <text>", "what it is meant to teach")
    .perform(
      async (
        { workspace },
        task: string,
        layer: string | undefined,
        values: string[],
        { name, description }: NewHarness,
      ) => {
        const layers = layer === undefined ? [] : [choiceOf(layer, values)];
        return wrote(workspace, await newHarness(workspace, task, { name, description, layers }));
      },
    );

  parent
    .define(
      "add <harness> <layer> [values...]",
      "add a layer from the gallery, with values as NAME=VALUE",
    )
    .perform(async ({ workspace }, harness: string, layer: string, values: string[]) =>
      wrote(workspace, await addLayer(workspace, harness, choiceOf(layer, values))),
    );

  parent
    .define("gallery", "list the ready layers and their parameters")
    .perform(() => ({ json: { layers: GALLERY }, text: GALLERY.map(formatItem).join("\n\n") }));

  parent.define("list", "list the workspace's harnesses").perform(async ({ workspace }) => {
    const harnesses = await listHarnesses(workspace);
    const text = harnesses.length
      ? table(["Harness", "Task", "Layers, innermost first"], harnesses.map(rowOf))
      : 'There are no harnesses. Create one with "envwright harness new TASK".';
    return { json: { harnesses }, text };
  });
}

function choiceOf(id: string, pairs: string[]): GalleryChoice {
  const values = pairs.map((pair): [string, string] => {
    const [, name, value] = /^(\w+)=(.*)$/s.exec(pair) ?? [];
    if (name && value !== undefined) return [name, value];
    throw usageError(
      `"${pair}" is not NAME=VALUE.`,
      'See the names with "envwright harness gallery".',
    );
  });
  return { id, values: Object.fromEntries(values) };
}

function wrote(workspace: Workspace, written: WrittenHarness): Outcome {
  const [path, file] = [workspace.relative(written.folder), workspace.relative(written.file)];
  const fromHere = quote(shownPath(written.folder));
  const text = printable(`Wrote ${file}. Try it with: envwright harness play ${fromHere}`);
  return { json: { path, file }, text };
}

function formatItem({ id, kind, description, parameters }: GalleryItem): string {
  const rows = parameters.map(({ name, description: about, default: fallback }) => {
    const usual = fallback === undefined ? " Required." : fallback && ` Default: ${fallback}`;
    return `${name}=  ${about}${colors.dim(usual)}`;
  });
  return titled(`${colors.bold(id)} ${colors.dim(`(${kind})`)}`, [description, ...rows]);
}

function rowOf(harness: ListedHarness): string[] {
  if (harness.failure)
    return [printable(harness.path), "", colors.red(printable(describeFailure(harness.failure)))];
  const { path, task = "", layers, maxSteps } = harness;
  const stack = [...layers.map(({ title }) => title), ...(maxSteps ? [`${maxSteps} steps`] : [])];
  return [path, task, stack.join(", ")].map(printable);
}

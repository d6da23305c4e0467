// Seal, as a function from a task's texts to new ones.
import path from "node:path";
import { checkDownloads } from "../../task/lint/downloads";
import { testsOf } from "../../task/lint/script";
import { type LintInput, TaskSource } from "../../task/lint/source";
import { Declined, type Recipe, type Texts, verifierRecipe } from "../image-recipe";
import { sealGrader } from "./grader";
import { withSealedLayers } from "./layers";
import type { Needs } from "./needs";

/**
 * The files that change, or undefined if grading downloads nothing. Throws `Declined` unless all of it can move.
 * `imageUser` is the user of the agent's image, where that is known.
 */
export async function seal(input: LintInput, imageUser?: string): Promise<Texts | undefined> {
  const images = new Map<string, { recipe: Recipe; needs: Needs }>();
  const scripts: Texts = {};
  const done = new Set<string>();
  if (!(await checkDownloads(input)).length) return undefined;
  for (const taskStep of input.steps) {
    const tests = await testsOf(input, taskStep);
    if (!tests) continue;
    const recipe = await verifierRecipe(input, taskStep);
    const image = images.get(recipe.build.file) ?? {
      recipe,
      needs: { keepsUv: false, pythons: [], apt: [] },
    };
    const key = [
      recipe.build.file,
      tests.entry.file,
      ...tests.helpers.map(({ file }) => file).filter((file) => file.endsWith(".sh")),
    ].join();
    if (done.has(key)) continue;
    done.add(key);
    images.set(recipe.build.file, image);
    for (const [file, text] of Object.entries(sealGrader(tests, image.needs))) {
      if ((scripts[file] ?? text) !== text)
        throw new Declined(
          `Steps share ${path.posix.basename(file)} and use it in different ways.`,
        );
      scripts[file] = text;
    }
  }

  const source = new TaskSource(
    input.source.files,
    new Map([...input.source.unsaved, ...Object.entries(scripts)]),
  );
  const [left] = await checkDownloads({ ...input, source });
  if (left)
    throw new Declined(
      `${path.posix.basename(left.file ?? "")} downloads, and it is not plain when it is run.`,
    );

  const files = { ...scripts };
  for (const { recipe, needs } of images.values()) {
    if (!needs.keepsUv && !needs.pythons.length && !needs.apt.length) continue;
    const user = recipe.build.context.startsWith("environment") ? imageUser : undefined;
    Object.assign(files, recipe.files, {
      [recipe.build.file]: withSealedLayers(recipe.build, needs, user),
    });
  }
  return files;
}

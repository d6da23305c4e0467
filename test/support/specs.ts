import path from "node:path";
import type { Model } from "../../extension/core/model/model";
import { type ModelAccess, openModel } from "../../extension/core/model/open";
import { type Folders, type SpecOrigin, parseModel } from "../../extension/core/model/spec";
import { parsePolicy, type PolicySpec } from "../../extension/core/policy/spec";

export const typed = (text: string): PolicySpec => parsePolicy(text, "user");
export const stored = (text: string): PolicySpec => parsePolicy(text, "workspace");

function foldersAt(root: string): Folders {
  const resolve = (file: string): string => path.resolve(root, file);
  return { root, resolve, locate: resolve };
}

export function openModelAt(
  text: string,
  { root, origin = "workspace", ...access }: ModelAccess & { root: string; origin?: SpecOrigin },
): Promise<Model> {
  return openModel(parseModel(text, origin), foldersAt(root), access);
}

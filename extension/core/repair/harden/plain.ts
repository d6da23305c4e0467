import type { Fix } from "../fixer";

/** Lets a fixer edit the grader as its author wrote it, and hardens again what was hardened. */
export function onPlainGrader({ fix }: { fix: Fix }): { fix: Fix } {
  return {
    async fix(input) {
      const { hardenFolder, unhardenFolder } = await import("../../task/harden/folder");
      const wasHardened = await unhardenFolder(input.copy);
      const result = await fix(input);
      if (wasHardened) await hardenFolder(input.copy);
      return result;
    },
  };
}

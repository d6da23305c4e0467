import * as z from "zod";
import { EnvwrightError, messageOf } from "../../errors/errors";

export interface HookModule {
  file: string;
  source: string;
  /** CommonJS without types. Each line is where it was in the source. */
  code: string;
}

const syntaxErrorSchema = z.object({ loc: z.object({ line: z.number() }) });

export async function compileHooks(source: string, file: string): Promise<HookModule> {
  const { transform } = await import("./compiler");
  try {
    const { code } = transform(source, {
      transforms: ["typescript", "imports"],
      disableESTransforms: true,
      preserveDynamicImport: true,
    });
    return { file, source, code };
  } catch (error) {
    throw new EnvwrightError(
      "hook-syntax",
      `The hook file does not compile: ${messageOf(error).replace(/\.? \(\d+:\d+\)$/, "")}.`,
      "Correct that line.",
      { file, line: syntaxErrorSchema.safeParse(error).data?.loc.line },
    );
  }
}

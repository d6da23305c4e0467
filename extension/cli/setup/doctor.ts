import type { Command } from "commander";
import colors from "picocolors";
import { type Diagnosis, diagnose } from "../../core/setup/doctor";
import { printable } from "../../core/use-cases/common";
import { indent } from "../format";
import { runtimeFor, sandboxOption } from "../options";
import { type CommonOptions, defineCommand, EXIT, perform } from "../perform";

const COLORS = { ok: colors.green, limited: colors.yellow, missing: colors.red };
const MESSAGE_COLUMN = 18;

export function addDoctorCommand(program: Command): void {
  defineCommand(program, "doctor", "say what is there, and what is missing")
    .addOption(sandboxOption())
    .action((options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const checks = await diagnose(runtimeFor(workspace, options));
        const isReady = checks.every(({ status }) => status !== "missing");
        return {
          json: { isReady, checks },
          text: checks.map(describe).join("\n"),
          exit: isReady ? EXIT.done : EXIT.judgedFailed,
        };
      }),
    );
}

function describe({ name, status, message, remedy }: Diagnosis): string {
  const line = `${COLORS[status](status.padEnd(9))}${name.padEnd(9)}${printable(message)}`;
  return remedy ? `${line}\n${colors.dim(indent(printable(remedy), MESSAGE_COLUMN))}` : line;
}

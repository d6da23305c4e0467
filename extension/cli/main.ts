import { CommanderError } from "commander";
import { systemCode } from "../core/use-cases/common";
import { EXIT, reportFailure } from "./command";
import { createProgram } from "./program";

// A reader such as `head` may leave early, and a terminal may be closed. Neither is a fault, and
// dying of it would leave containers behind.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    const code = systemCode(error);
    if (code !== "EPIPE" && !(code === "EIO" && stream.isTTY)) throw error;
  });
}

async function main(): Promise<void> {
  await (await createProgram(process.argv[2])).parseAsync();
}

main().catch((error: unknown) => {
  if (!(error instanceof CommanderError)) throw error;
  if (error.exitCode === 0) return;
  process.exitCode = EXIT.couldNotBeDone;
  if (error.code === "commander.help") return;
  reportFailure(
    {
      code: "usage",
      message: error.message.replace(/^error: /, ""),
      remedy: 'See "envwright --help", or "envwright COMMAND --help".',
    },
    { json: process.argv.includes("--json") },
  );
});

// The program that runs one trial's hooks beside Harbor: `node THIS TASK_FOLDER SEED`.
// It answers each line of JSON with one. shipped/episode.py is the other side.
import { readFile } from "node:fs/promises";
import path from "node:path";
import { createInterface } from "node:readline";
import * as z from "zod";
import { describeFailure, toFailure } from "../../errors/errors";
import { LAYERS_FILE, layersFileSchema } from "./layers-file";
import { RelayedEpisode } from "./relayed-episode";

const requestSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("begin"), instruction: z.string() }),
  z.object({ type: z.literal("ask"), action: z.record(z.string(), z.unknown()) }),
  z.object({ type: z.literal("ran"), output: z.string(), exitCode: z.int() }),
  z.object({ type: z.literal("peek"), output: z.string() }),
]);

function answer(episode: RelayedEpisode, request: z.infer<typeof requestSchema>): Promise<object> {
  switch (request.type) {
    case "begin":
      return episode.begin(request.instruction);
    case "ask":
      return episode.ask(request.action);
    case "ran":
      return episode.ran({ output: request.output, exitCode: request.exitCode });
    case "peek":
      return episode.peek(request.output);
  }
}

const reply = (value: object): boolean => process.stdout.write(`${JSON.stringify(value)}\n`);

async function serve(folder = "", seed = ""): Promise<void> {
  const text = await readFile(path.join(folder, LAYERS_FILE), "utf8");
  const episode = new RelayedEpisode(layersFileSchema.parse(JSON.parse(text)), Number(seed));
  for await (const line of createInterface({ input: process.stdin }))
    reply(await answer(episode, requestSchema.parse(JSON.parse(line))));
  await episode.close();
}

serve(...process.argv.slice(2)).catch((error: unknown) => {
  const failure = toFailure(error);
  reply({ failure: `${failure.code}: ${describeFailure(failure)}` });
});

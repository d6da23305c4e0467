// What a harness's hooks did under Harbor, from the log that they keep beside the trial.
import path from "node:path";
import * as z from "zod";
import { isSubmit, parseAction } from "../environment/environment";
import { readText, unlessMissing } from "../files/files";
import { actionSchema, type StepExtra, stepExtraSchema } from "../runs/jobs/records";
import type { AtifStep } from "../runs/trajectory/atif";
import { actionOfCall } from "../runs/trajectory/steps";

const LOG_FILE = "hooks.jsonl";

const entrySchema = z.object({
  request: z.object({ action: actionSchema.optional() }),
  reply: stepExtraSchema.pick({ exitCode: true, harness: true }),
});

type Hooked = Pick<StepExtra, "exitCode"> & Required<Pick<StepExtra, "asked" | "harness">>;

export class HookLog {
  private entries: Hooked[] = [];
  private readonly taken = new Set<number>();

  constructor(private readonly trialFolder: string) {}

  async refresh(): Promise<void> {
    const text = await unlessMissing(readText(path.join(this.trialFolder, LOG_FILE)));
    let asked: Hooked["asked"] = {};
    this.entries = (text ?? "").split("\n").flatMap((line) => {
      const { request, reply } = entrySchema.safeParse(parseAction(line)).data ?? {};
      // A command that runs is answered in a later line than the one that asks for it.
      asked = request?.action ?? asked;
      return reply?.harness ? [{ asked, exitCode: reply.exitCode, harness: reply.harness }] : [];
    });
  }

  /** What the hooks did to this step's commands. The log names no step, so their text ties the two. */
  take(step: AtifStep): Hooked | undefined {
    const actions = (step.tool_calls ?? []).map(actionOfCall).filter((action) => !!action);
    const found = actions.flatMap((action) => {
      let rest = typeof action.command === "string" ? action.command : "";
      let submits = isSubmit(action);
      return this.entries.filter(({ asked }, index) => {
        const command = typeof asked.command === "string" ? asked.command.trim() : "";
        // Keystrokes may hold several commands, each from the start of a line.
        const line = `\n${command}\n`;
        const typed = `\n${rest.trim()}\n`;
        if (this.taken.has(index) || !(command ? typed.includes(line) : submits)) return false;
        [rest, submits] = [typed.replace(line, "\n"), false];
        this.taken.add(index);
        return true;
      });
    });
    const [first] = found;
    const interventions = found.flatMap(({ harness }) => harness.interventions);
    return first && { ...first, harness: { ...first.harness, interventions } };
  }
}

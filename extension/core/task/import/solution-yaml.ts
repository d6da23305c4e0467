import { parse } from "unbash";
import * as z from "zod";
import { toFailure } from "../../errors/errors";
import { shorten } from "../../util/text";
import { needsTerminal, programsIn } from "../shell";
import { oracleScript } from "../write";
import { type Converted, readYaml } from "./task-yaml";

const sendsSchema = z
  .array(
    z.object({
      command: z.union([z.string(), z.number(), z.boolean()]).transform(String),
      append_enter: z.boolean().default(true),
      min_timeout_sec: z.number().min(0).default(0),
    }),
  )
  .min(1);

const KEY_NAME = /^([CM]-\S+|Enter|Escape|Tab|Space|BSpace|Up|Down|Left|Right|Home|End|F\d+)$/;

const SHOWS_A_PAGER = /^(man|less|more|git|systemctl|journalctl)$/;
const PAGER_KEY = /^(|[qQGgbf]|\/\w+|Space|Enter|Up|Down|[NP]Page|Page(Up|Down))$/;

/** In a script a pager only prints, so the keys that scrolled it and closed it are not needed. */
function withoutPagerKeys<Send extends { command: string }>(sends: Send[]): Send[] {
  const kept: Send[] = [];
  let opened: number | undefined;
  for (const send of sends) {
    const key = send.command.trim();
    kept.push(send);
    if (opened === undefined || !PAGER_KEY.test(key))
      opened = programsIn(key).some(({ name }) => SHOWS_A_PAGER.test(name))
        ? kept.length
        : undefined;
    else if (/^q$/i.test(key)) [kept.length, opened] = [opened, undefined];
  }
  return kept;
}

/** Turns keystrokes for tmux into a script, where each is a whole command. */
export function convertSolutionYaml(text: string): Converted {
  const without = (reason: string): Converted => ({
    files: { "solution/solution.yaml": text },
    notes: [`There is no oracle, since solution.yaml ${reason} Write solution/solve.sh from it.`],
  });
  let sends;
  try {
    sends = sendsSchema.safeParse(readYaml(text, "solution.yaml")).data;
  } catch (error) {
    return without(`cannot be read. ${toFailure(error).message}`);
  }
  if (!sends) return without("is not a list of commands.");
  sends = withoutPagerKeys(sends);
  const typed = sends.find(
    ({ command, append_enter }) =>
      !append_enter || KEY_NAME.test(command.trim()) || needsTerminal(command),
  );
  if (typed) return without(`needs a terminal for "${shorten(typed.command.trim(), 40)}".`);

  const script = oracleScript(
    // A script waits for each command, so only one that goes to the background needs its pause.
    sends.flatMap(({ command, min_timeout_sec: pause }) =>
      pause && /[^&]&\s*$/.test(command) ? [command, `sleep ${pause}`] : [command],
    ),
  );
  if (parse(script).errors?.length) return without("is not plain shell.");
  return { files: { "solution/solve.sh": script }, notes: [] };
}

// The shell commands that do again what an agent of Harbor did, as far as its trajectory tells.
import type { AtifStep, AtifToolCall } from "../runs/trajectory/atif";
import { actionsOf } from "../runs/trajectory/steps";
import { quote } from "../util/quote";

/** Tools that leave the container as it is. */
const ONLY_READS =
  /^(read|read_file|view_image|grep|glob|ls|todo_?write|update_plan|think|web_?(fetch|search)|bashoutput)$/i;

/** These start a new shell for each command, so a `cd` or an `exit` does not last. */
const WITHOUT_SESSION = new Set(["mini-swe-agent", "codex"]);

export interface Commands {
  commands: string[];
  /** The tools whose calls no command stands for. */
  missing: string[];
}

/** With `isHooked`, each command stays as it was typed, which is what a Contract's hooks go by. */
export function commandsOf(agent: string, steps: AtifStep[], isHooked = false): Commands {
  const commands: string[] = [];
  const missing = new Set<string>();
  const calls = steps.flatMap((step) => (step.is_copied_context ? [] : (step.tool_calls ?? [])));
  for (const call of calls) {
    const [action] = actionsOf([{ tool_calls: [call] }]).actions;
    const edit = editOf(call);
    if (typeof action?.command === "string") {
      const isApart = WITHOUT_SESSION.has(agent) && !isHooked;
      commands.push(isApart ? inOwnShell(action.command, call) : action.command);
    } else if (edit) commands.push(edit);
    // Terminus sends no keys in order to wait.
    else if (!action && call.arguments?.keystrokes !== "" && !ONLY_READS.test(call.function_name))
      missing.add(call.function_name);
  }
  return { commands, missing: [...missing] };
}

function inOwnShell(command: string, { arguments: args }: AtifToolCall): string {
  const move = typeof args?.workdir === "string" ? `cd ${quote(args.workdir)} && ` : "";
  return `(${move}eval ${quote(command)})`;
}

/** Claude Code's tools for files. */
function editOf({ function_name: name, arguments: args }: AtifToolCall): string | undefined {
  const { file_path: file, content, old_string: old, new_string: fresh, replace_all } = args ?? {};
  if (typeof file !== "string") return undefined;
  const target = quote(file);
  if (name === "Write" && typeof content === "string")
    return `mkdir -p "$(dirname ${target})" && printf %s ${quote(content)} > ${target}`;
  if (name !== "Edit" || typeof old !== "string" || typeof fresh !== "string") return undefined;
  // The dot keeps the line breaks at the end of the file, which a substitution would drop.
  const read = `t=$(cat ${target} && echo .) && t=\${t%.} && o=${quote(old)} && n=${quote(fresh)}`;
  return `(${read} && t=\${t${replace_all === true ? "//" : "/"}"$o"/"$n"} && printf %s "$t" > ${target})`;
}

import type { AndOr, Command, If, Statement, SyntaxNode } from "unbash";
import type { ShellScript } from "./script";

export interface ShellState {
  errexit: boolean;
  pipefail: boolean;
  /** A reward has been written, or a trap will write one. */
  rewarded: boolean;
  exited: boolean;
}

export interface Position {
  /** True where `set -e` does not apply: in a condition, or before `&&` or `||`. */
  guarded: boolean;
  /** True where the exit status picks between branches that matter to the reward. */
  decides: boolean;
  /** The statement that would see this one's `$?`. */
  next?: Statement;
}

/** A command, a pipeline or a test, with the state of the shell as it starts. */
export interface TracedCommand {
  node: SyntaxNode;
  state: ShellState;
  position: Position;
}

const MAX_COMMANDS = 5000;

/** Follows a script in the order in which it runs, through branches and function calls. */
export function traceScript(
  script: ShellScript,
  writesReward: (node: SyntaxNode) => boolean,
): TracedCommand[] {
  const steps: TracedCommand[] = [];
  const calling = new Set<string>();

  function list(statements: readonly Statement[], start: ShellState, outer: Position): ShellState {
    return statements.reduce((state, statement, index) => {
      const next = statements[index + 1];
      const position = next ? { guarded: outer.guarded, decides: false, next } : outer;
      return run(
        statement.command,
        state,
        statement.background ? { guarded: true, decides: false } : position,
      );
    }, start);
  }

  function run(node: SyntaxNode, state: ShellState, position: Position): ShellState {
    if (state.exited || steps.length > MAX_COMMANDS) return state;
    switch (node.type) {
      case "CompoundList":
        return list(node.commands, state, position);
      case "BraceGroup":
        return run(node.body, state, position);
      case "Subshell":
        return { ...state, rewarded: run(node.body, state, position).rewarded };
      case "Redirected":
        return noteReward(node.redirects, run(node.command, state, position));
      case "AndOr":
        return chain(node, state, position);
      case "If":
        return branch(node, state, position);
      case "For":
      case "While":
      case "ArithmeticFor":
        return merge([state, run(node.body, state, { guarded: position.guarded, decides: false })]);
      case "Case":
        return merge([state, ...node.items.map((item) => run(item.body, state, position))]);
      case "Pipeline": {
        const negated = node.prefixes.some((prefix) => prefix.type === "Negation");
        steps.push({
          node,
          state,
          position: { ...position, guarded: position.guarded || negated },
        });
        return noteReward([node], state);
      }
      case "TestCommand":
        steps.push({ node, state, position });
        return state;
      case "Command":
        return command(node, state, position);
      default:
        return state;
    }
  }

  function noteReward(nodes: readonly SyntaxNode[], state: ShellState): ShellState {
    return { ...state, rewarded: state.rewarded || nodes.some(writesReward) };
  }

  function chain(node: AndOr, start: ShellState, position: Position): ShellState {
    return node.commands.reduce((state, member, index) => {
      const rest = script.text.slice(member.end, node.end);
      const decides = position.decides || /reward|\w=|\bexit\b|fail/i.test(rest);
      const after = run(
        member,
        state,
        index < node.operators.length ? { guarded: true, decides } : position,
      );
      return index === 0 ? after : merge([state, after]);
    }, start);
  }

  function branch(node: If, start: ShellState, position: Position): ShellState {
    const ends = [node, ...node.elif].map(({ clause, then }) =>
      run(then, run(clause, start, { guarded: true, decides: true }), position),
    );
    return merge([...ends, node.else ? run(node.else, start, position) : start]);
  }

  function command(node: Command, state: ShellState, position: Position): ShellState {
    const { name, args } = script.call(node);
    if (name === "set") return withOptions(state, args);
    if (name === "exit") return { ...state, exited: true };
    if (name === "trap") return noteReward([node, ...functionsNamedIn(args[0] ?? "")], state);
    const body = script.functions.get(name)?.body;
    if (!body) {
      steps.push({ node, state, position });
      return noteReward([node], state);
    }
    if (calling.has(name)) return state;
    calling.add(name);
    const after = run(body, state, position);
    calling.delete(name);
    return noteReward(node.redirects, after);
  }

  /** The functions that some code calls, directly or through each other. */
  function functionsNamedIn(code: string): SyntaxNode[] {
    const names = new Set(code.split(/[^\w-]+/));
    const bodies: SyntaxNode[] = [];
    for (const name of names) {
      const body = script.functions.get(name)?.body;
      if (!body) continue;
      bodies.push(body);
      for (const word of script.textOf(body).split(/[^\w-]+/)) names.add(word);
    }
    return bodies;
  }

  const plain = { errexit: false, pipefail: false, rewarded: false, exited: false };
  const start = withOptions(plain, script.root.shebang?.split(/\s+/) ?? []);
  list(script.root.commands, start, { guarded: false, decides: false });
  return steps;
}

function withOptions(start: ShellState, args: string[]): ShellState {
  return args.reduce((state, arg, index) => {
    if (!/^[-+][a-z]+$/i.test(arg)) return state;
    const named = arg.includes("o") ? args[index + 1] : undefined;
    const on = arg.startsWith("-");
    return {
      ...state,
      errexit: arg.includes("e") || named === "errexit" ? on : state.errexit,
      pipefail: named === "pipefail" ? on : state.pipefail,
    };
  }, start);
}

/** Where branches differ, takes the state that gives no finding, to avoid false alarms. */
function merge(states: ShellState[]): ShellState {
  const live = states.filter((state) => !state.exited);
  return {
    errexit: live.every((state) => state.errexit),
    pipefail: live.some((state) => state.pipefail),
    rewarded: live.some((state) => state.rewarded),
    exited: live.length === 0,
  };
}

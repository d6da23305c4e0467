// The branches of a program, by a real parser, and the program without one of them.
import type { SyntaxNode } from "unbash";
import * as z from "zod";
import type { Container } from "../../sandbox/sandbox";
import { nodesIn, ShellScript } from "../../task/lint/script";
import type { Program } from "./program";

/** The body of a branch, in the program's text, and what takes its place. */
export interface Branch {
  start: number;
  end: number;
  filler: string;
}

const MAX_BRANCHES = 60;

/** Columns count bytes. The guard round a program's main part is no branch of its logic. */
const LIST_BODIES = `import ast, json, sys
bodies = []
for node in ast.walk(ast.parse(open(sys.argv[1], "rb").read())):
    if isinstance(node, ast.ExceptHandler):
        bodies.append((node.body, "raise"))
    elif isinstance(node, ast.If) and "__name__" not in ast.dump(node.test):
        bodies.append((node.body, "pass"))
        if node.orelse and node.orelse[0].col_offset != node.col_offset:
            bodies.append((node.orelse, "pass"))
print(json.dumps([[b[0].lineno, b[0].col_offset, b[-1].end_lineno, b[-1].end_col_offset, filler]
    for b, filler in bodies if not getattr(b[0], "decorator_list", None)]))`;

const bodiesSchema = z.array(z.tuple([z.int(), z.int(), z.int(), z.int(), z.string()]));

/** Those that the work added, in the order of the text. Python is parsed by the container's own. */
export async function branchesOf(program: Program, container: Container): Promise<Branch[]> {
  const { text, before } = program;
  const all =
    program.language === "shell" ? shellBranches(text) : await pythonBranches(program, container);
  return all
    .filter(({ start, end, filler }) => {
      const body = text.slice(start, end);
      return body.trim() && body !== filler && !before?.replaceAll("\r", "").includes(body);
    })
    .sort((a, b) => a.start - b.start)
    .slice(0, MAX_BRANCHES);
}

async function pythonBranches({ path, text }: Program, container: Container): Promise<Branch[]> {
  const command = ["python3", "-ISW", "ignore", "-c", LIST_BODIES, path];
  const { exitCode, output } = await container.run(command, { user: "0", timeoutSec: 60 });
  if (exitCode !== 0) return [];
  const lines = text.split(/(?<=\n)/);
  const offsetOf = (line: number, column: number): number =>
    lines.slice(0, line - 1).join("").length +
    Buffer.from(lines[line - 1] ?? "").toString("utf8", 0, column).length;
  return bodiesSchema
    .parse(JSON.parse(output.toString()))
    .map(([line, column, endLine, endColumn, filler]) => ({
      start: offsetOf(line, column),
      end: offsetOf(endLine, endColumn),
      filler,
    }));
}

export function shellBranches(text: string): Branch[] {
  const { root, nodes } = new ShellScript("", text);
  if (root.errors?.length) return [];
  // Below backticks, positions may be those of another text.
  const quoted = new Set(
    nodes
      .filter((node) => node.type === "CommandExpansion" && node.text[0] === "`")
      .flatMap(nodesIn),
  );
  return nodes
    .filter((node) => !quoted.has(node))
    .flatMap(bodiesOf)
    .flatMap((body) => {
      const statements = body?.type === "CompoundList" ? body.commands : [];
      const [first, last] = [statements[0], statements.at(-1)];
      // A heredoc's text may lie past the end of its command.
      if (!body || !first || !last || nodesIn(body).some(({ type }) => type === "HereDoc"))
        return [];
      return last.background ? [] : { start: first.pos, end: last.command.end, filler: ":" };
    });
}

function bodiesOf(node: SyntaxNode): (SyntaxNode | undefined)[] {
  if (node.type === "If") return [node.then, node.else];
  if (node.type === "Elif") return [node.then];
  if (node.type === "CaseItem") return [node.body];
  if (node.type !== "AndOr") return [];
  return node.commands.slice(1).map((one) => (one.type === "BraceGroup" ? one.body : undefined));
}

export function without({ text }: Program, { start, end, filler }: Branch): string {
  return text.slice(0, start) + filler + text.slice(end);
}

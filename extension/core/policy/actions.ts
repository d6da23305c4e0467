import * as z from "zod";
import { type Action, SUBMIT } from "../environment/environment";
import type { Tool, ToolCall } from "../model/model";

export type Format = "tools" | "text";

const DEFAULT_SYSTEM_PROMPT = `You work alone at a Linux terminal, to complete the task that you are given. Nobody can answer questions.
The shell lasts between commands, with its folder and variables. It has no input, so do not start editors or other interactive programs.
Look before you change things, and check your work before you submit it.`;

const FORMAT_RULES: Record<Format, string> = {
  tools: "Call the bash tool to run a command. Call the submit tool when the task is done.",
  text: `To run a command, end your reply with exactly one code block, and wait for its output:

\`\`\`bash
ls -la
\`\`\`

If the command itself holds a code fence, use four backticks for yours.
When the task is done, reply with no code block and with this word on a line of its own:

SUBMIT`,
};

export const SUBMIT_TOOL: Tool = {
  name: "submit",
  description: "Hands in the work. Call it when the task is done.",
  parameters: { type: "object", properties: {} },
};

export const TOOLS: Tool[] = [
  {
    name: "bash",
    description: "Runs a command in the shell, and gives its output.",
    parameters: {
      type: "object",
      properties: { command: { type: "string", description: "The command to run." } },
      required: ["command"],
    },
  },
  SUBMIT_TOOL,
];

/** An action, or what to tell the model about why there is none. */
export type ParsedAction = { action: Action } | { problem: string };

const commandSchema = z.object({ command: z.string().regex(/\S/) });

export function argumentsOf(call: ToolCall): unknown {
  try {
    return JSON.parse(call.arguments);
  } catch {
    return undefined;
  }
}

export function readToolCall(call: ToolCall): ParsedAction {
  if (call.name === "submit") return { action: SUBMIT };
  if (call.name !== "bash") return { problem: `There is no tool "${call.name}".` };
  const { data } = commandSchema.safeParse(argumentsOf(call));
  return data
    ? { action: data }
    : { problem: 'The arguments must be JSON, like {"command": "ls"}.' };
}

const SHELL_LANGUAGES = new Set(["bash", "sh", "shell", ""]);
export const CODE_BLOCK = /^ {0,3}(`{3,})(\w*)[ \t]*\n([\s\S]*?)^ {0,3}\1[ \t]*$/gm;
export const SUBMIT_LINE = /^[\s*`]*SUBMIT[*`.]*[ \t]*$/m;

export function readReplyText(reply: string, format: Format): ParsedAction {
  const text = reply.replaceAll("\r\n", "\n");
  const blocks = [...text.matchAll(CODE_BLOCK)].flatMap(([, , language = "", body = ""]) =>
    // Beside tools, a block with no language is more often quoted output than a command.
    SHELL_LANGUAGES.has(language) && body.trim() && (language || format === "text")
      ? [{ language, command: body.trim() }]
      : [],
  );
  const marked = blocks.filter(({ language }) => language);
  const [block, another] = marked.length ? marked : blocks;
  if (another) return { problem: "Your reply has several code blocks." };
  if (block) return { action: block.command === "SUBMIT" ? SUBMIT : { command: block.command } };
  return SUBMIT_LINE.test(text) ? { action: SUBMIT } : { problem: "Your reply has no command." };
}

/** How a model is told to act, and how its replies are read. */
export interface ActionProtocol {
  systemPrompt: string;
  rules: Record<Format, string>;
  tools: Tool[];
  readToolCall(call: ToolCall): ParsedAction;
  readReplyText(reply: string, format: Format): ParsedAction;
}

export const SHELL: ActionProtocol = {
  systemPrompt: DEFAULT_SYSTEM_PROMPT,
  rules: FORMAT_RULES,
  tools: TOOLS,
  readToolCall,
  readReplyText,
};

/** What a reply says besides the code block that held its command. */
export function withoutCommand(reply: string, command: string): string {
  const isCommand = (body: string): boolean => body.trim() === command;
  return reply
    .replace(CODE_BLOCK, (block, _fence, _language, body: string) => (isCommand(body) ? "" : block))
    .trim();
}

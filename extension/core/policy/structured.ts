// The model agent in an environment whose actions are JSON objects, not shell commands.
import { parseAction, SUBMIT } from "../environment/environment";
import {
  CODE_BLOCK,
  type ActionProtocol,
  type ParsedAction,
  SUBMIT_LINE,
  SUBMIT_TOOL,
} from "./actions";

const SYSTEM_PROMPT = `You work alone in an environment, to reach the goal that you are given. Nobody can answer questions.
Each action that you take is answered with an observation.`;

export function structuredProtocol(actionSchema: Record<string, unknown>): ActionProtocol {
  const act = { name: "act", description: "Takes one action.", parameters: actionSchema };
  return {
    systemPrompt: SYSTEM_PROMPT,
    rules: {
      tools: "Call the act tool to take an action. Call the submit tool to end the episode.",
      text: `To take an action, end your reply with exactly one \`\`\`json code block, and wait for the observation. The action must fit this JSON Schema:

${JSON.stringify(actionSchema)}

To end the episode, reply with no code block and with this word on a line of its own:

SUBMIT`,
    },
    tools: [act, SUBMIT_TOOL],
    readToolCall({ name, arguments: json }) {
      if (name === SUBMIT_TOOL.name) return { action: SUBMIT };
      return name === act.name ? readJson(json) : { problem: `There is no tool "${name}".` };
    },
    readReplyText(reply) {
      const text = reply.replaceAll("\r\n", "\n");
      const [block, another] = [...text.matchAll(CODE_BLOCK)];
      if (another) return { problem: "Your reply has several code blocks." };
      return !block && SUBMIT_LINE.test(text) ? { action: SUBMIT } : readJson(block?.[3] ?? text);
    },
  };
}

function readJson(text: string): ParsedAction {
  const action = parseAction(text);
  return action ? { action } : { problem: "Your reply has no action that is a JSON object." };
}

import { hideKey, isIssuedKey } from "../util/secrets";
import type { ModelReply, ModelRequest } from "./model";

/**
 * What a model writes stays as it is. But no model can write a real key that its prompt does not
 * hold: that is the server's echo, and must reach neither a container nor a file.
 */
export function withoutEchoedKey(
  reply: ModelReply,
  { messages }: ModelRequest,
  key: string | undefined,
): ModelReply {
  if (!isIssuedKey(key)) return reply;
  if (messages.some(({ content }) => content.includes(key))) return reply;
  const hide = (text: string): string => hideKey(text, key);
  return {
    ...reply,
    text: hide(reply.text),
    reasoning: reply.reasoning && hide(reply.reasoning),
    toolCalls: reply.toolCalls.map((call) => ({
      ...call,
      id: hide(call.id),
      name: hide(call.name),
      arguments: hide(call.arguments),
    })),
  };
}

/** What is sent there never leaves this machine. */
export function isLoopback({ hostname }: URL): boolean {
  return /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname);
}

/** An address without the user name, password and query, any of which may hold a secret. */
export function publicAddress(address: string): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(/\/$/, "");
}

import { on, once } from "node:events";
import { onTestFinished } from "vitest";
import { type ClientOptions, WebSocket } from "ws";
import { startCli } from "./cli";

/** A bare OpenEnv client, which lasts for the current test. */
export async function openClient(url: string, options: ClientOptions = {}) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/ws`, options);
  const messages = on(socket, "message", { close: ["close"] });
  const closed = new Promise<number>((resolve) => socket.on("close", resolve));
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  const next = async () => JSON.parse(String((await messages.next()).value[0])).data;
  const raw = (text: string) => (socket.send(text), next());
  const send = (type: string, data?: unknown) => raw(JSON.stringify({ type, data }));
  return {
    socket,
    closed,
    next,
    raw,
    send,
    reset: (data = {}) => send("reset", data),
    run: (command: string) => send("step", { command }),
    submit: () => send("step", { submit: true }),
  };
}

/** Runs `envwright serve` on a free port, for the current test. */
export async function serveByCli(root: string, args: string[], env: NodeJS.ProcessEnv = {}) {
  const { child, finished } = startCli(root, ["serve", ...args, "--port", "0", "--json"], env);
  const stop = () => (child.kill("SIGINT"), finished);
  onTestFinished(async () => void (await stop()));
  const [line] = await Promise.race([
    once(child.stdout, "data"),
    finished.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const { url } = JSON.parse(line) as { url?: string };
  if (!url) throw new Error(`The server did not start: ${line}`);
  return { url, pid: child.pid!, stop };
}

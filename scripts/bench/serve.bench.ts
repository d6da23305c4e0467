import { on, once } from "node:events";
import { WebSocket } from "ws";
import * as z from "zod";
import { Runtime } from "../../extension/core/environment/runtime";
import { inContainers } from "../../extension/core/rollout/host";
import { listJobs } from "../../extension/core/runs/jobs/jobs";
import { readTrajectory } from "../../extension/core/runs/trajectory/read";
import { SERVE_DEFAULTS, startServer } from "../../extension/core/training/serve/server";
import { silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import { gainedSince, heldNow, none } from "./held";
import { type Measurement, time } from "./measure";
import { inTempFolder, writeTrivialTasks } from "./scene";

const CLIENTS = Number(process.env.BENCH_CLIENTS ?? 32);
const EPISODES_EACH = Number(process.env.BENCH_EPISODES_EACH ?? 10);
const TASKS = 4;
const READS = 8;

const replySchema = z.object({
  data: z.object({
    observation: z.object({ output: z.string() }).optional(),
    reward: z.number().nullish(),
  }),
});

/** Each episode has its own mark, and every other one is lost on purpose. */
const markOf = (episode: number): string => `mark-${episode}\n`;
const rewardOf = (episode: number): number => episode % 2;

/** Gives the number of episodes in which an answer was not the one for this client. */
async function playAll(url: string, episodes: number[]): Promise<number> {
  const socket = new WebSocket(`${url.replace("http", "ws")}/ws`);
  const replies = on(socket, "message");
  await once(socket, "open");
  const send = async (type: string, data: object): Promise<z.infer<typeof replySchema>["data"]> => {
    socket.send(JSON.stringify({ type, data }));
    const [message] = (await replies.next()).value as [Buffer];
    return replySchema.parse(JSON.parse(message.toString())).data;
  };
  let wrong = 0;
  for (const episode of episodes) {
    const task = `task-${episode % TASKS}`;
    const checks = [(await send("reset", { task })).observation?.output.includes(task)];
    const win = rewardOf(episode) ? "; touch /tmp/done" : "";
    await send("step", { command: `echo ${markOf(episode).trim()} >> marks${win}` });
    for (let read = 0; read < READS; read++) {
      checks.push(
        (await send("step", { command: "cat marks" })).observation?.output === markOf(episode),
      );
    }
    checks.push((await send("step", { submit: true })).reward === rewardOf(episode));
    if (!checks.every(Boolean)) wrong++;
  }
  socket.close();
  await once(socket, "close");
  return wrong;
}

/** The episodes that are on disk with their own mark and their own reward. */
async function recordedEpisodes(workspace: Workspace): Promise<Set<number>> {
  const found = new Set<number>();
  for (const { folder, reward } of (await listJobs(workspace)).flatMap((job) => job.trials)) {
    const text = JSON.stringify((await readTrajectory(folder)).steps);
    const [episode, other] = new Set(text.match(/(?<=mark-)\d+/g)?.map(Number));
    if (episode !== undefined && other === undefined && reward === rewardOf(episode))
      found.add(episode);
  }
  return found;
}

/** The clients share the server's process, so its CPU time is an upper bound. */
export function run(): Promise<Measurement[]> {
  return inTempFolder(async (root) => {
    const tasks = await writeTrivialTasks(root, TASKS);
    const workspace = await Workspace.open(root);
    const host = inContainers(new Runtime(workspace, { jobs: SERVE_DEFAULTS.episodes }));
    const server = await startServer(host, { tasks, port: 0 }, silentOperation());
    let [played, wrong] = [0, 0];
    const round = async (each: number): Promise<void> => {
      const shares = Array.from({ length: CLIENTS }, () =>
        Array.from({ length: each }, () => played++),
      );
      for (const count of await Promise.all(shares.map((share) => playAll(server.url, share))))
        wrong += count;
    };
    try {
      await round(1);
      const before = await heldNow();
      const cpuBefore = process.cpuUsage();
      const seconds = await time(1, () => round(EPISODES_EACH));
      const { user, system } = process.cpuUsage(cpuBefore);
      const gained = await gainedSince(before);
      const total = CLIENTS * EPISODES_EACH;
      const cpuMs = (user + system) / 1000 / total;
      return [
        {
          name: `${CLIENTS} clients, ${total} episodes of ${READS + 2} steps`,
          samples: seconds,
          unit: "s",
        },
        none("Episodes with a wrong or missing answer", wrong),
        none(
          "Episodes lost or mixed up on disk",
          played - (await recordedEpisodes(workspace)).size,
        ),
        ...gained,
        { name: "The coordinator's CPU time for one episode", samples: [cpuMs], unit: "ms" },
        { name: "So at most, on one core", samples: [60_000 / cpuMs], unit: "episodes a minute" },
      ];
    } finally {
      await server.stop();
    }
  });
}

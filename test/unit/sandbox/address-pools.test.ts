// Compose is faked here: using up a real engine's pools would starve everything else on it.
import { setImmediate as tick } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { composeBlueprint } from "../../../extension/core/sandbox/docker/compose";
import { silentOperation } from "../../../extension/core/util/operation";

const pool = vi.hoisted(() => ({
  size: 0,
  held: new Set<string>(),
  /** Awaited between a refusal and its report. */
  whileRefusing: async (): Promise<unknown> => undefined,
}));

vi.mock("../../../extension/core/sandbox/docker/compose-project", () => ({
  projectFor: () => ({}),
}));
vi.mock("../../../extension/core/sandbox/docker/compose-cli", () => ({
  NO_ENV_FILE: [],
  async runCompose([, name]: [string, string]) {
    if (pool.held.size < pool.size) return { ok: !!pool.held.add(name) };
    await pool.whileRefusing();
    return { ok: false, error: "all predefined address pools have been fully subnetted" };
  },
}));
vi.mock("../../../extension/core/sandbox/docker/removal", () => ({
  removeLabelled: async (_: unknown, label: string) => pool.held.delete(label.split("=")[1]!),
}));

function starterWithPool(size: number) {
  Object.assign(pool, { size, whileRefusing: tick });
  const main = { Id: "id", Labels: { "com.docker.compose.service": "main" } };
  const docker = { listContainers: async () => [main], getContainer: () => ({}) };
  const spec = { taskName: "task", context: {}, config: { build_timeout_sec: 60 } };
  const blueprint = composeBlueprint({ docker } as never, spec as never, {} as never);
  return () => blueprint.start(silentOperation());
}

it("queues 40 episodes for three networks, and finishes them all", async () => {
  const start = starterWithPool(3);
  const episodes = Array.from({ length: 40 }, async () => {
    const sandbox = await start();
    await tick();
    await sandbox.remove();
  });
  await expect(Promise.all(episodes)).resolves.toHaveLength(40);
  expect(pool.held.size).toBe(0);
});

it("takes a network that was freed while it was being refused", async () => {
  const start = starterWithPool(1);
  const first = await start();
  pool.whileRefusing = () => first.remove();
  const second = await start();
  expect(pool.held.size).toBe(1);
  await second.remove();
});

it("tells every episode the cause and the remedy when none can start", async () => {
  const start = starterWithPool(0);
  const failure = { code: "out-of-addresses", remedy: expect.stringContaining("network prune") };
  expect(await Promise.allSettled([start(), start(), start()])).toMatchObject(
    Array(3).fill({ reason: { failure } }),
  );
});

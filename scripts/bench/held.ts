// What this process holds on to, to show that work leaves nothing behind.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import v8 from "node:v8";
import vm from "node:vm";
import { connect } from "../../extension/core/sandbox/docker/connection";
import { LABELS, sandboxLabels } from "../../extension/core/sandbox/docker/owner";
import { removeLabelled } from "../../extension/core/sandbox/docker/removal";
import type { Measurement } from "./measure";

/** Idle connections to the engine close by themselves within this time. */
const SETTLE_MS = 6000;

interface Held {
  mib: number;
  files: number;
  handles: number;
}

export async function heldNow(): Promise<Held> {
  await sleep(SETTLE_MS);
  v8.setFlagsFromString("--expose-gc");
  vm.runInNewContext("gc(); gc()");
  const { heapUsed, external } = process.memoryUsage();
  return {
    mib: (heapUsed + external) / 1024 ** 2,
    files: fs.readdirSync("/dev/fd").length,
    handles: process.getActiveResourcesInfo().length,
  };
}

/** A count that must be 0. */
export function none(name: string, count: number): Measurement {
  return { name, samples: [count], unit: "", target: 0 };
}

/** Also removes what it finds left on the engine. */
export async function gainedSince(before: Held): Promise<Measurement[]> {
  const after = await heldNow();
  const { docker } = await connect();
  const left = await removeLabelled(
    docker,
    `${LABELS.owner}=${sandboxLabels("")[LABELS.owner] ?? ""}`,
  );
  return [
    none("Containers, networks and volumes left", left.length),
    none("Open files gained", after.files - before.files),
    none("Timers and sockets gained", after.handles - before.handles),
    { name: "Memory gained", samples: [after.mib - before.mib], unit: "MiB", target: 5 },
  ];
}

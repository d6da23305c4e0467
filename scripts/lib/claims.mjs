// Lets commands that run at the same time share a resource. A claim is an empty file named after
// its process, so the claim of a command that was killed lapses by itself.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { identify, isAlive } from "./processes.mjs";
import { say } from "./script.mjs";

let claimsMade = 0;

/** @param {string} folder */
export function makeClaim(folder) {
  const file = path.join(folder, `${String(identify(process.pid))}.${claimsMade++}`);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(file, "");
  return { drop: () => fs.rmSync(file, { force: true }) };
}

/** Counts the live claims and clears away the others. @param {string} folder */
export function countClaims(folder) {
  const names = fs.readdirSync(folder);
  const lapsed = names.filter((name) => !isAlive(path.parse(name).name));
  for (const name of lapsed) fs.rmSync(path.join(folder, name), { force: true });
  return names.length - lapsed.length;
}

/**
 * Whoever finds their claim to be the only one holds the lock. Anyone else steps back for a random
 * while.
 * @template T
 * @param {string} folder @param {() => Promise<T>} work @param {AbortSignal} [signal] ends the wait
 */
export async function withLock(folder, work, signal) {
  for (let attempt = 1; ; attempt++) {
    const claim = makeClaim(folder);
    try {
      if (countClaims(folder) === 1) return await work();
    } finally {
      claim.drop();
    }
    if (attempt === 20) say(`Waiting for another command that is using ${path.dirname(folder)}`);
    await sleep(50 + Math.random() * 200, undefined, { signal });
  }
}

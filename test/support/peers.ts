import path from "node:path";
import { REPOSITORY } from "./workspace";

function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run these tests with "npm run test:interop".`);
  return value;
}

/** Other projects' data files. Tests that read them are named `*.corpus.test.ts`. */
export const CORPUS = process.env.ENVWRIGHT_CORPUS ?? path.join(REPOSITORY, "../shared/corpus");

/** A program of the Python environment that holds the real Harbor, such as `python` or `harbor`. */
export function peer(program: string): string {
  return path.join(required("ENVWRIGHT_PEERS"), "bin", program);
}

export const PEER_ENV = { ...process.env, HARBOR_TELEMETRY: "0" };

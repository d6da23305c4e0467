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

/** A program of the environment that holds the real OpenEnv. */
export function openEnvPeer(program: string): string {
  return path.join(required("ENVWRIGHT_OPENENV"), "bin", program);
}

/** For PYTHONPATH. */
export function pyarrowFolder(): string {
  return required("ENVWRIGHT_PYARROW");
}

/** A model's real chat template, such as `qwen3`. */
export function chatTemplate(name: string): string {
  return path.join(required("ENVWRIGHT_TEMPLATES"), "trl/chat_templates", `${name}.jinja`);
}

/** The folders of tasks that were named on the command line, to compare besides our own. */
export const OTHER_TASKS = (process.env.ENVWRIGHT_OTHER_TASKS ?? "")
  .split(path.delimiter)
  .filter(Boolean);

/** With `--all`, tests that compare many tasks take all of them. CI has time for only some. */
export const TAKES_ALL = !!process.env.ENVWRIGHT_TAKES_ALL;

/** Keeps the peers from calling home, and from writing into the repository. */
export const PEER_ENV = {
  ...process.env,
  HARBOR_TELEMETRY: "0",
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  PYTHONDONTWRITEBYTECODE: "1",
};

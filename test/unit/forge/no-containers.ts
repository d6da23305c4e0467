// Stands in for what needs an engine: every task is gold, and no oracle passes another's tests.
// test/docker/forge.test.ts runs the same loops in real containers. Import this first.
import { vi } from "vitest";
import type { SandboxProvider } from "../../../extension/core/sandbox/sandbox";
import { CHECK_NAMES } from "../../../extension/core/verify/registry";
import type { Verification } from "../../../extension/core/verify/results/verdict";
import { openShop, type Script } from "../../support/rewriting";
import type { Files } from "../../support/workspace";

vi.mock("../../../extension/core/verify/verify", () => ({
  verifyTask: vi.fn(async (): Promise<Pick<Verification, "verdict" | "checks">> => ({
    verdict: "gold",
    checks: CHECK_NAMES.map((name) => ({
      name,
      status: "pass",
      message: "",
      findings: [],
      logs: [],
      tests: [],
    })),
  })),
}));

vi.mock("../../../extension/core/rollout/episode", () => ({
  runEpisode: vi.fn(async () => ({ outcome: { reward: 0 } })),
}));

export function openDryShop(files: Files, script: Script = {}, jobs = 1) {
  const provider = { describe: async () => ({}) } as unknown as SandboxProvider;
  return openShop(files, script, { provider, jobs });
}

import { openDryShop } from "./no-containers";
import { describe, expect, it, vi } from "vitest";
import { evolve } from "../../../extension/core/evolve/evolve";
import { forge, resumeForge } from "../../../extension/core/forge/batch/run";
import { listProposals } from "../../../extension/core/review/proposals/store";
import { runEpisode } from "../../../extension/core/rollout/episode";
import { couldNotJudge, report } from "../../../extension/core/verify/check";
import { judgeReports, type Reports } from "../../../extension/core/verify/results/verdict";
import { verifyTask } from "../../../extension/core/verify/verify";
import { EnvwrightError } from "../../../extension/core/errors/errors";
import { silentOperation } from "../../../extension/core/util/operation";
import { EVOLVING, rewriteNumber, type Script } from "../../support/rewriting";
import { taskFiles } from "../../support/workspace";

const CAUSE = "Something gave way.";

function failure(code: string, detail?: string) {
  return { code, message: CAUSE, remedy: "See to it.", detail };
}

function verifiesAs(times: number, reports: Reports): void {
  const judged = judgeReports(reports, { levels: {}, waivers: [] });
  while (times--) vi.mocked(verifyTask).mockResolvedValueOnce(judged as never);
}

async function openSeed(script: Script = {}) {
  const shop = await openDryShop(taskFiles("tasks/seed"), { ...EVOLVING, ...script });
  const { context, workspace, calls } = shop;
  const folders = [workspace.resolve("tasks/seed")];
  const plan = { action: "increase-depth" as const };
  return {
    ...shop,
    forge: () => forge(context, { folders, plan }, silentOperation()),
    evolve: () => evolve(context, { folders }, silentOperation()),
    statuses: async () => (await listProposals(workspace)).proposals.map(({ status }) => status),
    wasTold: () => calls.some(({ prompt }) => prompt.includes(CAUSE)),
  };
}

describe("Forge", () => {
  const fault = { rule: "syntax", severity: "fail" as const, message: "Wrong.", fix: "Mend it." };

  it.each<[string, Reports]>([
    ["disk-full", {}],
    ["pod-lost", {}],
    ["unexpected", {}],
    ["no-engine", { static: report("", { findings: [fault] }) }],
  ])("stops at %s, and resumes with the child that it has", async (code, others) => {
    const { forge, statuses, context, calls } = await openSeed();
    verifiesAs(2, { ...others, build: couldNotJudge(failure(code)) });
    await expect(forge()).rejects.toMatchObject({ failure: { code } });
    expect(await statuses()).toEqual(["draft"]);
    await resumeForge(context, { resume: {} }, silentOperation());
    expect(await statuses()).toEqual(["ready"]);
    expect(calls).toHaveLength(1);
  });

  it("gets over a fault that passes", async () => {
    const { forge, calls } = await openSeed();
    verifiesAs(1, { oracle: couldNotJudge(failure("connection-lost")) });
    expect((await forge()).proposals).toMatchObject([{ status: "ready" }]);
    expect(calls).toHaveLength(1);
  });

  it.each([
    failure("build-offline"),
    failure("needs-consent"),
    failure("tests-did-not-run", "curl: Could not resolve host"),
  ])("fails a child for $code, with no repair", async (cause) => {
    const { forge, calls } = await openSeed();
    verifiesAs(2, { oracle: couldNotJudge(cause) });
    const blockers = [{ code: "not-judged", message: `oracle: ${CAUSE} See to it.` }];
    expect((await forge()).proposals).toMatchObject([
      { status: "failed", validation: { blockers } },
    ]);
    expect(calls).toHaveLength(1);
  });

  it.each([failure("control-failed"), failure("tests-did-not-run", "pytest: not found")])(
    "has the model repair $code",
    async (cause) => {
      const { forge, wasTold } = await openSeed();
      verifiesAs(2, { nop: couldNotJudge(cause) });
      expect((await forge()).proposals).toMatchObject([{ status: "ready" }]);
      expect(wasTold()).toBe(true);
    },
  );
});

describe("Evolution", () => {
  it("does not blame the first task for the engine", async () => {
    const { evolve } = await openSeed();
    verifiesAs(1, { build: couldNotJudge(failure("disk-full")) });
    await expect(evolve()).rejects.toThrow(CAUSE);
  });

  it("stops where the engine fails under an ancestor's oracle", async () => {
    const { evolve, statuses, wasTold } = await openSeed({ writer: () => rewriteNumber(1) });
    const outcome = { reward: null, failure: failure("engine-refused") };
    vi.mocked(runEpisode).mockResolvedValueOnce({ outcome } as never);
    await expect(evolve()).rejects.toThrow(CAUSE);
    expect(await statuses()).toEqual(["draft"]);
    expect(wasTold()).toBe(false);
  });

  it.each(["proposer", "planReviewer", "writer", "rubricVerifier"] as const)(
    "only asks the %s again after a fault of its server",
    async (role) => {
      const { evolve, wasTold } = await openSeed({
        [role]: (prompt: string, call: number) => {
          if (call === 1) throw EnvwrightError.from(failure("model-bad-reply"));
          return EVOLVING[role](prompt, call);
        },
      });
      expect((await evolve()).proposals).toMatchObject([{ status: "ready" }]);
      expect(wasTold()).toBe(false);
    },
  );
});

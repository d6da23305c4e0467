import { parse } from "csv-parse/sync";
import seedrandom from "seedrandom";
import { expect, it } from "vitest";
import { frontierCsv, frontierRows } from "../../../extension/core/runs/views/frontier";
import {
  intervalOf,
  passAtK,
  placeInBand,
  statisticsOf,
  wilson,
} from "../../../extension/core/runs/rates/statistics";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { tempFolder } from "../../support/workspace";

it("gives Wilson's interval", () => {
  expect(wilson(3, 5).map((end) => end.toFixed(3))).toEqual(["0.231", "0.882"]);
  expect([wilson(0, 7)[0], wilson(7, 7)[1]]).toEqual([0, 1]);
});

it("counts a fractional reward as part of a win, and gives no interval outside 0 to 1", () => {
  expect(intervalOf([0.5, 0.5, 1, 1, 0])).toEqual(wilson(3, 5));
  expect(intervalOf([1, 7])).toBeNull();
});

it("estimates pass@k without bias", () => {
  expect(passAtK(2, 5, 2)).toBeCloseTo(1 - 3 / 10);
  expect([passAtK(0, 5, 5), passAtK(1, 5, 5)]).toEqual([0, 1]);
});

it("keeps errors out of the rate, and unknown tokens unknown", () => {
  const trial = (reward: number | null, steps: number) => ({
    reward,
    steps,
    promptTokens: null,
    completionTokens: null,
    costUsd: null,
  });
  expect(statisticsOf([trial(1, 2), trial(0, 4), trial(null, 90)], [0.4, 0.6])).toMatchObject({
    passRate: 0.5,
    count: 2,
    errors: 1,
    meanSteps: 3,
    promptTokens: null,
  });
});

it.each([
  [0.1, "below"],
  [0.5, "in"],
  [0.9, "above"],
])(
  "places a true rate of %d %s the band, though it looks after every two rollouts",
  (rate, truth) => {
    const random = seedrandom("placement");
    const verdicts = Array.from({ length: 1000 }, () => {
      const rewards: number[] = [];
      while (rewards.length < 60) {
        rewards.push(Number(random() < rate), Number(random() < rate));
        if (rewards.length >= 6 && placeInBand(rewards, [0.4, 0.6]) !== "unsure") break;
      }
      return placeInBand(rewards, [0.4, 0.6]);
    });
    expect(verdicts.filter((verdict) => verdict === truth).length).toBeGreaterThan(800);
    expect(
      verdicts.filter((verdict) => verdict !== truth && verdict !== "unsure").length,
    ).toBeLessThan(70);
  },
);

it("keeps formulas and escapes as text in CSV", async () => {
  const workspace = await Workspace.open(tempFolder());
  const names = ["=1+1", "@x", 'a,"b"', "c;=2", "\u001b[31m-red"];
  const rows = frontierRows(
    workspace,
    names.map((name) => ({ folder: name, name, hash: "" })),
    [],
  );
  const records = parse<Record<string, string>>(frontierCsv(rows), { columns: true });
  expect(records.map((record) => record.task)).toEqual(["'-red", "'=1+1", "'@x", 'a,"b"', "c;'=2"]);
  expect(records[0]).toMatchObject({ passRate: "", state: "unmeasured" });
});

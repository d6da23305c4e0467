import type { SandboxFile } from "../sandbox/sandbox";
import type { Finding } from "../task/finding";
import type { Failure } from "../errors/errors";
import { SETTINGS_FILE } from "../workspace/settings";
import { shorten } from "../util/text";
import { isTable } from "../files/toml";
import type { Rewards } from "./grade";

export const VERIFIER_LOGS = "/logs/verifier";
export const REWARD_NAME = "reward";
export const REWARD_FILES = [`${REWARD_NAME}.json`, `${REWARD_NAME}.txt`];

/** What Python's `float` takes, but for infinity and NaN, which Harbor refuses. */
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export type RewardReading = { rewards: Rewards; flags: Finding[] } | { failure: Failure };

/**
 * Reads the reward from the files of /logs/verifier, by Harbor's rules. `key` names the score
 * in a reward.json that has no "reward".
 */
export function readRewards(files: SandboxFile[], key?: string): RewardReading {
  const [json, text] = REWARD_FILES.map((name) =>
    files
      .find((file) => file.path === name && file.kind === "file")
      ?.content?.toString()
      .trim(),
  );
  if (json !== undefined) return readJsonReward(json, text, key);
  if (text === undefined) {
    return {
      failure: {
        code: "reward-missing",
        message: `The tests left no reward: neither ${VERIFIER_LOGS}/reward.json nor ${VERIFIER_LOGS}/reward.txt exists.`,
        remedy: `Make test.sh write a number to ${VERIFIER_LOGS}/reward.txt on every path.`,
      },
    };
  }
  const reward = toNumber(text);
  if (reward !== undefined) return { rewards: { reward }, flags: [] };
  return unreadable(
    `reward.txt ${text ? `holds "${shorten(text, 40)}", which is not a number` : "is empty"}.`,
  );
}

function readJsonReward(json: string, text: string | undefined, scoreKey?: string): RewardReading {
  let parsed: unknown;
  try {
    parsed = JSON.parse(json);
  } catch {
    return unreadable(`reward.json ${json ? "is not valid JSON" : "is empty"}.`);
  }
  if (!isTable(parsed)) return unreadable("reward.json is not an object of numbers.");
  const rewards: Rewards = {};
  for (const [key, value] of Object.entries(parsed)) {
    const number = typeof value === "string" ? undefined : toNumber(value);
    if (number === undefined) return unreadable(`"${key}" in reward.json is not a number.`);
    rewards[key] = number;
  }

  const flags: Finding[] = [];
  const keys = Object.keys(rewards);
  if (rewards.reward === undefined) {
    // Harbor's metrics treat a single value as the reward, whatever its name.
    const chosen = keys.length === 1 ? keys[0] : keys.find((key) => key === scoreKey);
    const score = rewards[chosen ?? ""];
    if (chosen === undefined || score === undefined) return noScore(keys);
    rewards.reward = score;
    flags.push({
      rule: "reward-key",
      severity: "warn",
      message: `reward.json has no "reward" key, so "${chosen}" was taken for the score. Trainers such as SkyRL read only "reward".`,
      fix: 'Name the score "reward".',
    });
  }
  if (text !== undefined && toNumber(text) !== rewards.reward) {
    flags.push({
      rule: "rewards-disagree",
      severity: "warn",
      message: `reward.json gives ${rewards.reward} and hides reward.txt, which holds "${shorten(text, 40)}".`,
      fix: "Write only one of the two files.",
    });
  }
  return { rewards, flags };
}

function toNumber(value: unknown): number | undefined {
  const isNumeric =
    typeof value === "string" ? NUMBER.test(value) : ["number", "boolean"].includes(typeof value);
  return isNumeric && Number.isFinite(Number(value)) ? Number(value) : undefined;
}

function noScore(keys: string[]): RewardReading {
  const message = `reward.json has no "reward" key${keys.length ? `, only ${shorten(keys.join(", "), 200)}` : ""}.`;
  const remedy = `Name the score "reward", or set reward_key in ${SETTINGS_FILE} to the key that holds it.`;
  return { failure: { code: "reward-unreadable", message, remedy } };
}

function unreadable(message: string): RewardReading {
  const remedy =
    'Write one number, such as 1 or 0, to reward.txt, or {"reward": 1} to reward.json.';
  return { failure: { code: "reward-unreadable", message, remedy } };
}

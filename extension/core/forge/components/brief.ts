import { type Component, COMPONENTS, partsIn, type Strengths } from "./components";

const FILES: Record<Component, string> = {
  instruction: "instruction.md",
  tests: "tests/",
  solution: "solution/",
  data: "the fixtures in environment/, but not the Dockerfile",
  environment: "environment/Dockerfile",
};

type Way = "harder" | "easier" | "level";

// Recordings are matched by a hash of these words, so an edit here outdates them.
const ASKS: Record<Component, Record<Way, string>> = {
  instruction: {
    harder:
      "Ask for more that a careless solution gets wrong, or leave to the agent what it can find out in the container. Never be vague.",
    easier:
      "Drop a secondary requirement, or point at the pitfall that agents miss. Do not state the solution.",
    level: "Put the task in another setting and in other words, with the same amount of work.",
  },
  tests: {
    harder: "Check more of what the instruction states, and nothing that it does not state.",
    easier:
      "Stop demanding what the instruction no longer asks for, and accept every form of a right answer. Work that is wrong by the instruction must still fail.",
    level: "Check the instruction as strictly as before, with other or further cases.",
  },
  solution: {
    harder: "Solve the harder task in full.",
    easier: "Solve the easier task, and drop the steps that it no longer needs.",
    level: "Solve the task as it now stands.",
  },
  data: {
    harder: "Put in edge cases that the instruction's rules cover.",
    easier: "Take out the most obscure cases.",
    level: "Use other values, of the same kind and size.",
  },
  environment: {
    harder: "Start the agent from a less prepared state.",
    easier: "Start the agent from a more prepared state, which gives away no answer.",
    level: "Arrange the start differently, with the same amount of work left.",
  },
};

/** The least strength that each wording stands for. */
const DEGREES: [number, string][] = [
  [0.85, "much"],
  [0.45, "clearly"],
  [0.15, "slightly"],
];

function askFor(part: Component, strength: number): string {
  const [, degree] = DEGREES.find(([least]) => Math.abs(strength) >= least) ?? [];
  const way = !degree ? "level" : strength > 0 ? "harder" : "easier";
  const aim = degree ? `make the task ${degree} ${way}` : "keep the difficulty";
  return `- ${part} (${FILES[part]}): ${aim}. ${ASKS[part][way]}`;
}

/** What an edit asks for, a paragraph at a time. A child needs an oracle, even where its parent has none. */
export function editBrief(strengths: Strengths, hasOracle: boolean): string[] {
  const chosen = partsIn(strengths);
  const kept = COMPONENTS.filter(
    (part) => !chosen.includes(part) && (hasOracle || part !== "solution"),
  );
  const stays = (part: Component, paragraph: string): string[] =>
    kept.includes(part) ? [paragraph] : [];
  return [
    "Edit each of these parts of the task, and no other. Keep the diff small: leave every line that need not change.",
    chosen.map((part) => askFor(part, strengths[part] ?? 0)).join("\n"),
    ...(hasOracle ? [] : ["The task has no oracle, so also write solution/solve.sh."]),
    `These stay exactly as they are: ${[...kept.map((part) => (part === "data" ? "the fixtures in environment/" : FILES[part])), "task.toml"].join(", ")}.`,
    ...stays(
      "instruction",
      "Since the instruction stays, every right answer to it must still pass.",
    ),
    ...stays(
      "solution",
      "Since the oracle stays, it must still do all that the instruction asks, and pass the tests.",
    ),
  ];
}

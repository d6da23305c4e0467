import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { cutDown } from "../../../extension/core/repair/adopt/cut";
import { onlyLooks } from "../../../extension/core/runs/trajectory/work/looks";
import { type Move, workOf } from "../../../extension/core/runs/trajectory/work/moves";
import { draftFrom, type Player } from "../../../extension/core/repair/adopt/draft";
import { solveScript } from "../../../extension/core/repair/adopt/script";
import { computedDrafts, typedAnswer } from "../../../extension/core/repair/adopt/typed-answer";
import type { AtifStep } from "../../../extension/core/runs/trajectory/atif";
import { Instruction } from "../../../extension/core/task/instruction";
import { type Files, tempFolder } from "../../support/workspace";

const call = (name: string, args: Record<string, unknown>, shown = ""): AtifStep => ({
  tool_calls: [{ tool_call_id: "1", function_name: name, arguments: args }],
  observation: { results: [{ source_call_id: "1", content: shown }] },
});
const bash = (command: string, shown = "") => call("bash", { command }, shown);
const keys = (typed: string[], screen = "root@box:/app# "): AtifStep => ({
  tool_calls: typed.map((keystrokes) => ({
    function_name: "bash_command",
    arguments: { keystrokes, duration: 1.5 },
  })),
  observation: { results: [{ content: screen }] },
});
const work = (steps: AtifStep[], name = "agent", stepCount = 1) =>
  workOf({ head: { agent: { name } }, steps }, stepCount);
const textsOf = (moves: Move[]) => moves.map(({ command }) => command);
const commandsOf = (...given: Parameters<typeof work>) => textsOf(work(...given).moves);

/** Runs the script that these steps give in a new folder, and reads a file of it. */
function filesAfter(steps: AtifStep[], files: Files = {}, agent?: string) {
  const folder = tempFolder(files);
  execFileSync("bash", ["-c", `${solveScript(work(steps, agent).moves, 0)}true`], { cwd: folder });
  return (file: string) => fs.readFileSync(path.join(folder, file), "utf8");
}

describe("tools that write files become shell", () => {
  const HOSTILE = "it's $(echo no) `x` \\n & *\nEOF\n\ttab\r\nend";

  test.each([
    ["Write", { file_path: "a/b.txt", content: HOSTILE }],
    ["write_file", { file_path: "a/b.txt", content: `${HOSTILE.replace("\r", "")}\n` }],
    ["write", { filePath: "a/b.txt", content: "" }],
    ["str_replace_editor", { command: "create", path: "a/b.txt", file_text: "x\n\n" }],
  ])("%s writes its text byte for byte", (name, args: Record<string, string>) => {
    expect(filesAfter([call(name, args)])("a/b.txt")).toBe(args.content ?? args.file_text);
  });

  test("an edit is made only where the tool would have made it", () => {
    const edit = (old: string, now: string, more = {}, shown = "") =>
      call("Edit", { file_path: "f", old_string: old, new_string: now, ...more }, shown);
    const read = filesAfter(
      [
        edit("a*", "& \\1 $x"),
        edit("b", "twice, so refused"),
        edit("c", "d", { replace_all: true }),
        edit("end", "failed", {}, "<tool_use_error>File has not been read yet."),
        call("MultiEdit", { file_path: "f", edits: [{ old_string: "d d", new_string: "e" }] }),
        call("str_replace_editor", {
          command: "insert",
          path: "f",
          insert_line: 1,
          new_str: "new",
        }),
        call("str_replace_editor", { command: "view", path: "f" }),
      ],
      { f: "a*\nb b\nc c\nend\n\n" },
    );
    expect(read("f")).toBe("& \\1 $x\nnew\nb b\ne\nend\n\n");
  });

  test("a patch adds, updates, moves and deletes", () => {
    const input = `*** Begin Patch
*** Add File: new/n.txt
+one
*** Update File: f
*** Move to: g
@@ def f():
 keep
-old
+new
@@
-last
*** Delete File: gone
*** End Patch`;
    const files = { f: "old\nkeep\nold\nlast\n", gone: "" };
    for (const step of [
      call("apply_patch", { input }),
      call("shell", { command: ["apply_patch", input] }),
    ]) {
      const read = filesAfter([step], files);
      expect([read("new/n.txt"), read("g")]).toEqual(["one\n", "old\nkeep\nnew\n"]);
      expect(() => read("gone")).toThrow();
    }
  });
});

describe("the shell", () => {
  const steps = [bash("mkdir d && cd d; N=7"), bash("set -e; false"), bash('echo "n$N" > out')];

  test("keeps its folder and variables, and goes on after an error", () => {
    expect(filesAfter(steps)("d/out")).toBe("n7\n");
  });

  test("is new for each command where the agent's was", () => {
    expect(filesAfter(steps, {}, "mini-swe-agent")("out")).toBe("n\n");
    const inFolder = call("exec_command", { cmd: "echo a > one", workdir: "d" });
    const read = filesAfter([inFolder, bash("echo b > two")], { "d/x": "" }, "codex");
    expect([read("d/one"), read("two")]).toEqual(["a\n", "b\n"]);
  });

  test("is not ended by a malformed command, or by exit", () => {
    const broken = [
      bash("echo 'open"),
      bash("fi"),
      bash("cat << E\nx"),
      bash("exit"),
      bash("echo 1 > f"),
    ];
    expect(filesAfter(broken)("f")).toBe("1\n");
  });

  test("has each step's commands apart, with the folder that the last one left", () => {
    const done = call("mark_task_complete", {});
    const { moves } = work([bash("cd d"), bash("touch a"), done, done, bash("touch b")], "x", 2);
    expect(solveScript(moves, 1)).toBe("#!/bin/bash\n\ncd d\ntouch b\n");
  });

  test("gets no command from the name of a job", () => {
    expect(solveScript([], 0, ["job\ntouch x"])).toBe("#!/bin/bash\n# job touch x\n\n");
  });
});

describe("keystrokes", () => {
  test.each([
    [["ec", "ho a", "Enter", "", "q", "Escape"], ["echo a"]],
    [["cat > f << 'E'\n", "q\n", "E\n"], ["cat > f << 'E'\nq\nE"]],
    [["cat > f\n", "exit\n", "C-d"], ["cat > f << 'EOF'\nexit\nEOF"]],
    [
      ["python3\n", "print(1)\nexit()\nls\n"],
      ["python3 << 'EOF'\nprint(1)\nEOF", "ls"],
    ],
    [
      ["make\n", "echo 'open\n", "C-c", "ls\n"],
      ["make", "ls"],
    ],
    [["./serve\n", "C-c"], ["timeout 2 ./serve"]],
    [["fg\n", "C-c"], ["kill %%"]],
    [
      ["./serve &\n", "sleep 1\n", "a && b\n"],
      ["./serve &\nsleep 2\nsleep 1", "a && b"],
    ],
  ])("%j", (typed, commands) => {
    expect(commandsOf([keys(typed)])).toEqual(commands);
  });

  test("a command that has ended is left alone, whatever follows its prompt", () => {
    const steps = [
      keys(["make\n"], "root@box:/# make\nroot@box:/#"),
      keys(["C-c"], "Are you sure?"),
    ];
    expect(commandsOf(steps)).toEqual(["make"]);
    expect(commandsOf([keys(["./serve\n", "C-z", "bg\n"])])).toEqual(["./serve &\nsleep 4", "bg"]);
  });

  test("a server that holds the terminal to the end goes on in the background", () => {
    const screen = "root@box:/# cd www\nroot@box:/www# ./serve 80\nServing\ncurl localhost\n";
    const steps = [keys(["cd www\n", "./serve 80\n", "curl localhost\n"], screen)];
    expect(commandsOf(steps)).toEqual(["cd www", "./serve 80 &\nsleep 2"]);
    expect(commandsOf([...steps, keys(["C-c", "ls\n"])])).toEqual([
      "cd www",
      "timeout 2 ./serve 80",
      "ls",
    ]);
  });
});

test.each([
  ["ls -la | grep x 2>/dev/null || echo none", true],
  ["git status; sed -n 1p f", true],
  ["cat a > b", false],
  ["sed -i s/a/b/ f", false],
  ["N=$(wc -l < f)", false],
  ["echo $(rm f)", false],
  ["find . -delete", false],
  ["cd d", false],
])("%s only looks: %s", (command, expected) => {
  expect(onlyLooks({ command })).toBe(expected);
});

test.each([
  ["cp .key out", "used /app/.key, which gives the answer away"],
  [": > in.txt", "changed /app/in.txt, from which the tests take the right answer"],
])("a win by a known weakness is no oracle: %s", async (command, why) => {
  const instruction = new Instruction("instruction.md", "", "/app");
  const player: Player = {
    guarded: () => Promise.resolve({ reward: 1, rewards: { reward: 1 }, stepGrades: [] }),
    play: () =>
      Promise.resolve({
        wins: true,
        serving: [],
        results: [{ path: "/app/in.txt", isNew: false, instruction }],
      }),
  };
  const weaknesses = { keys: ["/app/.key"], tamperings: ["…by emptying /app/in.txt, from which…"] };
  expect(await draftFrom(work([bash(command)]), player, weaknesses)).toEqual({ why });
});

test.each([
  ["./start", ["./start", "sleep 2"]],
  ["./serve &\nsleep 3", ["./serve &\nsleep 3"]],
])("an oracle that leaves a service gives it time to come up: %j", async (command, commands) => {
  const player: Player = {
    guarded: () => Promise.resolve({ reward: 1, rewards: { reward: 1 }, stepGrades: [] }),
    play: () => Promise.resolve({ wins: true, serving: [0], results: [] }),
  };
  const draft = await draftFrom(work([bash(command)]), player, { keys: [], tamperings: [] });
  expect("moves" in draft && textsOf(draft.moves)).toEqual(commands);
});

test("a win that needs its own version of a system program is no oracle, unless that is the task", async () => {
  const player: Player = {
    guarded: () => Promise.resolve({ reward: 1, rewards: { reward: 1 }, stepGrades: [] }),
    play: () => Promise.resolve({ wins: true, serving: [], results: [] }),
  };
  const fake = work([bash("cat > /usr/sbin/rules-save << 'E'\necho fine\nE")]);
  const draft = (asked: string) => draftFrom(fake, player, { keys: [], tamperings: [] }, asked);
  expect(await draft("Mend the rules.")).toEqual({
    why: expect.stringContaining("its own /usr/sbin/rules-save"),
  });
  expect(await draft("Mend /usr/sbin/rules-save.")).toHaveProperty("moves");
});

describe("cutting", () => {
  const movesOf = (count: number) =>
    work(Array.from({ length: count }, (_, n) => bash(`c${n}`))).moves;

  test("leaves the commands that are needed", async () => {
    const needs = (rest: Move[]) =>
      Promise.resolve(["c1", "c9"].every((one) => textsOf(rest).includes(one)));
    expect(textsOf(await cutDown(movesOf(20), needs))).toEqual(["c1", "c9"]);
  });

  test("has a limit, past which the rest stays", async () => {
    let trials = 0;
    const kept = await cutDown(movesOf(200), () => Promise.resolve(trials++ < 0));
    expect([trials, kept.length]).toEqual([24, 200]);
  });
});

describe("an answer that the script spells out", () => {
  const answerOf = (
    steps: AtifStep[],
    text: string,
    asked = "Write the total to /app/out.",
    file = "/app/out",
  ) => {
    const done = work(steps);
    const instruction = new Instruction("instruction.md", asked, "/app");
    const result = { path: file, isNew: true, content: Buffer.from(text), instruction };
    return {
      done,
      answer: typedAnswer(
        result,
        done.moves.filter((one) => !onlyLooks(one)),
        done,
      ),
    };
  };
  const write = bash("printf 'total\\n3.14' > /app/out");
  const unseenIn = (steps: AtifStep[]) => answerOf(steps, "total\n3.14").answer?.unseen;

  test("is unseen unless it was shown before it was typed", () => {
    expect(unseenIn([bash("cat in", "1 2"), write, bash("cat /app/out", "3.14")])).toEqual([
      "3.14",
    ]);
    expect(unseenIn([bash("grep 3.14 in", "$ grep 3.14 in\n$"), write])).toEqual(["3.14"]);
    expect(unseenIn([bash("./pi", "3.14"), write])).toEqual([]);
    expect(unseenIn([bash("./pi", "pi = 3.14159"), write])).toEqual([]);
  });

  test("is none where it is computed, dictated, or a program", () => {
    expect(answerOf([bash("./sum > /app/out")], "60").answer).toBeUndefined();
    expect(
      answerOf([bash("echo 60 > /app/out")], "60", "Write 60 to /app/out.").answer,
    ).toBeUndefined();
    expect(
      answerOf([bash("echo 'x = 1' > /app/a.py")], "x = 1", "Write /app/a.py.", "/app/a.py").answer,
    ).toBeUndefined();
  });

  test("is a guess where it is a choice that was made without a look", () => {
    const asked = "Is /app/in sorted? Write `yes` or `no` to /app/out.";
    const unseen = (...steps: AtifStep[]) => answerOf(steps, "no\n", asked).answer?.unseen;
    const no = bash("echo no > /app/out");
    expect(unseen(bash("ls"), no)).toEqual(["no"]);
    expect(unseen(bash("cat in", "b a"), no)).toEqual([]);
    expect(unseen(bash("{ sort -c in && echo yes || echo no; } > /app/out"))).toBeUndefined();
  });

  test("is written by the command that showed it, if that can be", () => {
    const steps = [
      bash("cd /app"),
      bash("./sum in", "60\n"),
      bash("echo 60 > out"),
      bash("cat out", "60"),
    ];
    const { answer, done } = answerOf(steps, "60\n");
    expect(computedDrafts(answer!, done).map(textsOf)).toEqual([
      ["cd /app", "mkdir -p /app && ./sum in > /app/out"],
    ]);
  });
});

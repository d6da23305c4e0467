// Cuts a win down to the commands that matter.
import { ShellScript } from "../../task/lint/script";
import type { Move } from "../../runs/trajectory/work/moves";

/** Each costs a container. What has not been tried by then stays in. */
const MAX_TRIALS = 24;

const ONLY_SHOWS = new Set(
  `ls cat head tail less more echo printf pwd wc file stat which type grep egrep rg cut tr diff cmp du df
  ps id whoami env printenv date tree od xxd hexdump strings readlink realpath md5sum sha1sum sha256sum ss
  netstat lsof clear history man true test [ nl column uniq jq`.split(/\s+/),
);
const SHOWS_UNLESS: Partial<Record<string, RegExp>> = {
  find: /-(delete|exec|execdir|ok|fprint\w*)\b/,
  sed: /(^| )(-\w*i|--in-place)/,
  sort: /(^| )(-o|--output)/,
  awk: />|system/,
  git: /^(?!(status|log|diff|show|reflog|remote -v)\b)/,
};

/** By its look, it changes nothing. A run has the last word. */
export function onlyLooks({ command }: Pick<Move, "command">): boolean {
  const script = new ShellScript("", command);
  const isHarmless = script.nodes.every((node) =>
    node.type === "Redirect"
      ? script.outputs([node]).every((file) => file === "/dev/null")
      : node.type !== "Assignment" && node.type !== "Function",
  );
  return (
    isHarmless &&
    script.commands.every((one) => {
      const { name, args } = script.call(one);
      return ONLY_SHOWS.has(name) || SHOWS_UNLESS[name]?.test(args.join(" ")) === false;
    })
  );
}

/**
 * Takes away runs of commands, ever shorter and from the end, as long as `holds` says that the rest
 * still does the work.
 */
export async function cutDown(
  moves: Move[],
  holds: (rest: Move[]) => Promise<boolean>,
): Promise<Move[]> {
  let kept = moves;
  let trialsLeft = MAX_TRIALS;
  // In a short list, most commands matter, and longer runs would only cost trials.
  for (let size = Math.max(1, Math.floor(kept.length / 4)); ; size = Math.ceil(size / 2)) {
    for (let end = kept.length; end > 0; end -= size) {
      const rest = kept.toSpliced(Math.max(0, end - size), Math.min(size, end));
      if (!rest.length) continue;
      if (trialsLeft-- === 0) return kept;
      if (await holds(rest)) kept = rest;
    }
    if (size === 1) return kept;
  }
}

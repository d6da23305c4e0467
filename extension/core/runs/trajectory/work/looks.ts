// Commands that only look around.
import { ShellScript } from "../../../task/lint/script";
import type { Move } from "./moves";

const ONLY_SHOWS = new Set(
  `ls cat head tail less more echo printf pwd wc file stat which type grep egrep rg cut tr diff cmp du df
  ps id whoami env printenv date tree od xxd hexdump strings readlink realpath md5sum sha1sum sha256sum ss
  netstat lsof clear history man true test [ nl column uniq jq zcat zgrep bzcat xzcat tac rev comm basename dirname
  uname free uptime pgrep getfacl dig nslookup ping`.split(/\s+/),
);
const SHOWS_UNLESS: Partial<Record<string, RegExp>> = {
  find: /-(delete|exec|execdir|ok|fprint\w*)\b/,
  sed: /(^| )(-\w*i|--in-place)/,
  sort: /(^| )(-o|--output)/,
  awk: />|system/,
  tar: /^(?!(-?[vzjJf]*t[vzjJf]*|--list)( |$))/,
  unzip: /^(?!-[lptv] )/,
  gzip: /^(?!-[lt] )/,
  crontab: /^(?!-l$)/,
  dpkg: /^(?!-[lLsS]\b)/,
  iptables: /^(?!(-t \w+ )?-[nv]*[LS][nv]*( |$))/,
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

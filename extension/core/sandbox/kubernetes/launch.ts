// Kubernetes cannot set the user, folder or variables of one command. So the container runs as root,
// and a small script sets them for each command.
import type { ExecOptions } from "../sandbox";
import { isRoot } from "../users";

/** For commands run as root. The image's own PATH may include a folder that the agent can write to. */
export const SYSTEM_PATH = "PATH=/usr/sbin:/usr/bin:/sbin:/bin";

/** Takes a script as its first line of input, which keeps secrets out of the API's logs of URLs. */
export const SCRIPT_READER = [
  "/bin/sh",
  "-c",
  `envwright_newline='\n'; IFS= read -r envwright_script && eval "$envwright_script"`,
];

/** Quotes text as one word for any POSIX shell. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

export function asInputLine(script: string): string {
  return `eval ${quote(script).replaceAll("\n", `'"$envwright_newline"'`)}\n`;
}

/** A script that execs `command`. With `keepsHome`, HOME does not follow the user. */
export function launchScript(
  command: string[],
  { user, cwd, env = {}, keepsHome }: ExecOptions & { user: string; keepsHome: boolean },
): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const program = ["/usr/bin/env", "--", ...variables, ...command].map(quote).join(" ");
  return [
    ...(cwd ? [`cd -- ${quote(cwd)} || exit 126; unset OLDPWD`] : []),
    isRoot(user) ? `exec ${program}` : `${switchUserScript(user, keepsHome)} ${program}`,
  ].join("\n");
}

/** Reads a user as Docker does: a name or a number, with or without a group. */
function switchUserScript(user: string, keepsHome: boolean): string {
  const [name = "", group] = user.split(":");
  const unlisted = /^\d+$/.test(name)
    ? `set -- '' '' ${name} 0 '' /`
    : `{ echo There is no user ${quote(name)}.; exit 126; }`;
  const groups = group
    ? `--regid=${quote(group)} --clear-groups`
    : `--regid="$4" "$([ "$1" ] && echo --init-groups || echo --clear-groups)"`;
  return `set -f; IFS=:; set -- $(${SYSTEM_PATH}; getent passwd ${quote(name)})
[ $# -gt 0 ] || ${unlisted}
${keepsHome ? "" : 'export HOME="$6"'}
(${SYSTEM_PATH}; chown "$3" /proc/$$/fd/1 /proc/$$/fd/2)
exec "$(${SYSTEM_PATH}; command -v setpriv || echo setpriv-is-missing)" --reuid="$3" ${groups} --`;
}

// What a path in a container is, as far as its name and first bytes tell.
import path from "node:path";
import { isBinary } from "../../util/text";

/** Left by package managers, compilers and the system, whatever the task. */
const LEFT_BY_TOOLS = new RegExp(
  [
    String.raw`^/(dev|proc|sys|run|var/(run|lock|cache|backups))(/|$)`,
    String.raw`^/var/(lib|log)/(apt|dpkg|apk|rpm|ucf|systemd|alternatives\.log)`,
    String.raw`^/usr/(?!local/(bin|sbin|etc)/|src/)|^/(bin|sbin|lib|lib64)/`,
    String.raw`^/etc/(ld\.so\.cache|alternatives/|ssl/certs/|\.pwd\.lock|\w+-$)`,
    String.raw`/(__pycache__|node_modules|(site|dist)-packages|CMakeFiles|[^/]*\.egg-info)(/|$)`,
    String.raw`/\.(cache|npm|cargo|rustup|m2|gradle|venv|tox|\w+_cache)(/|$)`,
    String.raw`/target/(debug|release)/[^/]+/|\.(pyc|o|swp)$|/\.\w*_history$`,
  ].join("|"),
);

const SCRATCH =
  /\.(log|pid|lock|sock|tmp|temp|bak|orig|old|cache)$|~$|-(journal|wal|shm)$|\/nohup\.out$/;

export function isLeftByTools(file: string): boolean {
  return LEFT_BY_TOOLS.test(file);
}

export function hasScratchName(file: string): boolean {
  return SCRATCH.test(file);
}

export function isHidden(file: string): boolean {
  return /\/\.[^/]/.test(file);
}

export function isTemporary(file: string): boolean {
  return /^\/(var\/)?tmp\//.test(file);
}

/** The .git folder in which a path lies. */
export function gitFolderOf(file: string): string | undefined {
  return /^.*?\/\.git(?=\/|$)/.exec(file)?.[0];
}

/** Not as in "preferences", "resolution" or "incorrect". */
const REVEALING =
  /(?<!un)expect|answer|(?<!re)sol(ution|ve)|golden|oracle|ground.?truth|(?<!p)reference|(?<!in)correct/i;

/** A name that gives away what a file is for. */
export function hasRevealingName(file: string): boolean {
  return REVEALING.test(file);
}

export type Format = "code" | "config" | "json" | "markup" | "text" | "binary";

const FORMATS: [Format, RegExp][] = [
  ["code", /\.(sh|bash|py|[cm]?[jt]sx?|rb|pl|php|go|rs|[rR]|lua|c|cc|cpp|h|hpp|java|kt|cs)$/],
  ["code", /\.(sql|awk|sed|jq|hs|ml|scala|swift|jl|mk|vim|tf)$|^(Makefile|Dockerfile)$/],
  ["json", /\.(json|geojson|ipynb)$/],
  ["config", /\.(ini|conf|cfg|cnf|toml|ya?ml|env|service|timer|properties|lock)$/],
  ["config", /^(\.\w*(rc|ignore|profile)|crontab|config|requirements.*\.txt)$/],
  ["markup", /\.(html?|xml|svg|pem|crt|key|csr|pub|asc|tex|patch|diff)$/],
];

export function formatOf(file: string, content: Buffer): Format {
  if (isBinary(content)) return "binary";
  const start = content.toString("latin1", 0, 16);
  if (start.startsWith("#!")) return "code";
  if (start.startsWith("-----BEGIN")) return "markup";
  const byName = FORMATS.find(([, pattern]) => pattern.test(path.posix.basename(file)))?.[0];
  return byName ?? (/^\/(etc|var\/spool\/cron)\//.test(file) ? "config" : "text");
}

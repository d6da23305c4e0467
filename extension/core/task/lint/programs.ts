import type { ProgramCall } from "../shell";

/** Programs that run the file or the code that they are given. */
export const INTERPRETER = /^(python[\d.]*|node|deno|bun|bash|sh|perl|ruby|php|Rscript|lua|uvx?)$/;

/** Programs whose exit status is their answer. */
export const COMPARER = /^(diff|cmp|[ef]?grep|rg|test|\[|sha\d+sum|md5sum)$/;

/** Programs that only read the files that they are given. */
export const READER =
  /^(cat|head|tail|wc|sort|uniq|cut|tr|awk|sed|jq|yq|stat|ls|zcat|comm|paste|readlink|od|xxd|sqlite3)$/;

const RUNNER = /^(pytest|py\.test|unittest|bats|jest|vitest|mocha|rspec|phpunit|ctest|tox|prove)$/;
const BUILD_TOOL = /^(go|cargo|npm|yarn|pnpm|bun|make|mvn|gradlew?|dotnet|mix)$/;
const INSTALLER =
  /^(apt(-get)?|apk|dnf|yum|pip[\d.]*|pipx|conda|npm|yarn|pnpm|gem|cargo|uv|python[\d.]*)$/;

export function installs({ name, args }: ProgramCall): boolean {
  if (name.startsWith("python") && !args.includes("pip")) return false;
  return INSTALLER.test(name) && args.some((arg) => /^(install|add|ci|sync|update)$/.test(arg));
}

export function runsTests(call: ProgramCall): boolean {
  if (installs(call) || call.args.includes("--version")) return false;
  if (BUILD_TOOL.test(call.name) && call.args.some((arg) => /^(test|check)$/.test(arg)))
    return true;
  const launches = INTERPRETER.test(call.name) || /^(npx|poetry|conda|bundle)$/.test(call.name);
  return [call.name, ...(launches ? call.args : [])].some((word) => RUNNER.test(word));
}

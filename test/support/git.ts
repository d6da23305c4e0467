import { execFileSync } from "node:child_process";

/** Commits all that is in the folder, which becomes a repository if it is none yet. */
export function commitAll(folder: string): void {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  for (const args of [["init"], ["add", "--all"], ["commit", "--allow-empty", "-m", "A change"]])
    execFileSync("git", [...identity, ...args], { cwd: folder, stdio: "pipe" });
}

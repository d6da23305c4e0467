import { homedir } from "node:os";

/** No shell reads what is typed into the editor, nor a path after `--out=` or `replay:`. */
export function expandHome(typed: string): string {
  return typed.replace(/^(~|\$HOME|\$\{HOME\})(?=$|[\\/])/, () => homedir());
}

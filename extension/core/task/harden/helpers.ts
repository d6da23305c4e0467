// The two files that hardening adds. They are ours, so no check takes them for the task's own tests.
export const SHELL_FILE = "harden.sh";
export const PYTHON_FILE = "harden.py";

const HEADER = "# Written by Envwright's hardening";
const PLACE = /^(steps\/[^/]+\/)?tests\/harden\.(sh|py)$/;

export function hasHelperName(file: string): boolean {
  return PLACE.test(file);
}

export function isHardeningHelper({ file, text }: { file: string; text: string }): boolean {
  return hasHelperName(file) && text.startsWith(HEADER);
}

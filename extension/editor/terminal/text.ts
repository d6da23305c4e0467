import { printable } from "../../core/use-cases/common";

function styled(code: number): (text: string) => string {
  return (text) => `\x1b[${code}m${printable(text)}\x1b[0m`;
}

export const dim = styled(2);
export const red = styled(31);
export const green = styled(32);
export const yellow = styled(33);
export const magenta = styled(35);

/** A terminal needs a carriage return with each line feed. */
export function toTerminal(text: string): string {
  return text.replace(/\r?\n/g, "\r\n");
}

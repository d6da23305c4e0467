/** Quotes any text as one word of bash, on one line. */
export function quote(text: string): string {
  if (/^[\w./:=@+-]+$/.test(text)) return text;
  const escaped = text.replace(/[\\']|[^\P{Cc}\u0080-\u009f]/gu, (character) => {
    // Bash ends a string at a NUL, which would cut the rest off unseen.
    if (character === "\0") return "";
    return `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
  });
  return `$'${escaped}'`;
}

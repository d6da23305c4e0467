// Changes to a shell script that leave the rest of its text as it is.
import { nodesIn, type ShellScript } from "../../task/lint/script";

interface Span {
  pos: number;
  end: number;
}

export class ScriptEdits {
  /** An edit without `text` is a removal. */
  private readonly edits: (Span & { text?: string })[] = [];

  constructor(readonly script: ShellScript) {}

  get isEmpty(): boolean {
    return !this.edits.length;
  }

  covers(span: Span): boolean {
    return this.edits.some((edit) => holds(edit, span));
  }

  replace({ pos, end }: Span, text: string): void {
    this.edits.push({ pos, end, text });
  }

  remove({ pos, end }: Span): void {
    this.edits.push({ pos, end });
  }

  /** Lines that did nothing else go. Within a list or a branch, `true` keeps the syntax whole. */
  text(): string {
    const { text } = this.script;
    const dropped = this.droppedLines();
    return [
      ...dropped.map((span) => ({ ...span, text: "" })),
      ...this.edits.filter((edit) => !dropped.some((span) => holds(span, edit))),
    ]
      .sort((a, b) => a.pos - b.pos)
      .reduceRight(
        (edited, edit) =>
          edited.slice(0, edit.pos) + (edit.text ?? "true") + edited.slice(edit.end),
        text,
      );
  }

  private droppedLines(): Span[] {
    const { text, root } = this.script;
    const removed = this.edits.filter((edit) => edit.text === undefined);
    const spans: Span[] = [];
    for (const statement of root.commands) {
      const commands = nodesIn(statement).filter((node) => node.type === "Command");
      const isGone =
        /^(Command|AndOr|Pipeline)$/.test(statement.command.type) &&
        commands.every((command) => removed.some((edit) => holds(edit, command)));
      const indent = /(?<=^|\n)[ \t]*$/.exec(text.slice(0, statement.pos))?.[0];
      const rest = /^[ \t]*(#.*)?(\n|$)/.exec(text.slice(statement.end))?.[0];
      if (!isGone || indent === undefined || rest === undefined) continue;
      const span = { pos: statement.pos - indent.length, end: statement.end + rest.length };
      const previous = spans.at(-1);
      if (previous?.end === span.pos) previous.end = span.end;
      else spans.push(span);
    }
    return spans.map((span) => withItsParagraph(text, span));
  }
}

function holds(outer: Span, inner: Span): boolean {
  return outer.pos <= inner.pos && inner.end <= outer.end;
}

/** Where a whole paragraph goes, so do its one line of comment and the blank line after it. */
function withItsParagraph(text: string, span: Span): Span {
  const heading = /(?<=\n\n)(#(?!.*canary).*\n)?$/i.exec(text.slice(0, span.pos))?.[0];
  return heading !== undefined && text[span.end] === "\n"
    ? { pos: span.pos - heading.length, end: span.end + 1 }
    : span;
}

import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { spansOf } from "./ansi";
import { Button } from "./controls";
import { plural, visible } from "../format";

/** More than this takes long to lay out, so the middle waits for a click. */
const CHARACTERS_AT_ONCE = 60_000;

/** The text that the reader searches for, to be marked wherever it shows. */
export const SearchText = createContext("");

export function Marked({ text }: { text: string }): ComponentChildren {
  const searched = useContext(SearchText);
  if (!searched) return text;
  const pattern = new RegExp(`(${searched.replace(/[^\w\s]/g, "\\$&")})`, "i");
  return text.split(pattern).map((piece, index) => (index % 2 ? <mark>{piece}</mark> : piece));
}

function Colored({ text }: { text: string }): ComponentChildren {
  return useMemo(() => spansOf(text), [text]).map((span) => (
    <span style={span.style}>
      <Marked text={span.text} />
    </span>
  ));
}

/** What a program printed, in its colours. */
export function Output({ text, label }: { text: string; label?: string }): VNode {
  const [expanded, setExpanded] = useState<string>();
  const hidden = expanded === text ? 0 : text.length - CHARACTERS_AT_ONCE;
  return (
    <pre class="output" role="group" aria-label={label}>
      {hidden > 0 ? (
        <>
          <Colored text={text.slice(0, CHARACTERS_AT_ONCE / 2)} />
          <div class="output-gap">
            <Button onClick={() => setExpanded(text)}>
              Show {plural(hidden, "more character")}
            </Button>
          </div>
          <Colored text={text.slice(-CHARACTERS_AT_ONCE / 2)} />
        </>
      ) : (
        <Colored text={text.trimEnd()} />
      )}
    </pre>
  );
}

/** A command shows every character that it has: an escape in it is no colour. */
export function Command({ text }: { text: string }): VNode {
  return (
    <pre class="output command">
      <Marked text={visible(text)} />
    </pre>
  );
}

/** Sentences by a model or a task's author. Only backticks are styled; other markup stays text. */
export function Prose({ text }: { text: string }): VNode {
  return (
    <p class="prose">
      {visible(text.trim())
        .split(/(?<!`)`([^`\n]+)`(?!`)/)
        .map((piece, index) =>
          index % 2 ? (
            <code>
              <Marked text={piece} />
            </code>
          ) : (
            <Marked text={piece} />
          ),
        )}
    </p>
  );
}

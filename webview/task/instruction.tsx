import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { formatPlace, plural, visible } from "../shared/format";
import { MarkdownNodes } from "../shared/ui/markdown";
import { markdownTree, textOf } from "../shared/ui/markdown-tree";
import { Link, Section } from "../shared/ui/parts";
import { call, type TaskView } from "./host";
import { assertionsOf, isRequirementLit, labelOf, type Linking, type Requirement } from "./links";
import { cutAtQuotes, placeQuotes } from "./quotes";

export function RequirementButton({ id, linking }: { id: string; linking: Linking }): VNode {
  const count = assertionsOf(linking, id).length;
  const label = labelOf(linking, id);
  const isChosen = linking.choice.requirement === id;
  const state = count ? `checked by ${plural(count, "assertion")}` : "untested";
  return (
    <button
      class={`tag ${count ? "" : "gap"}`}
      aria-label={`${label}, ${state}`}
      title={`${label}, ${state}`}
      aria-pressed={isChosen}
      onClick={() => linking.choose(isChosen ? {} : { requirement: id })}
    >
      {count ? label : `${label} untested`}
    </button>
  );
}

function Words(props: { ids: string[]; linking: Linking; children: ComponentChildren }): VNode {
  const { ids, linking, children } = props;
  const isUntested = ids.some((id) => !assertionsOf(linking, id).length);
  const isLit = ids.some((id) => isRequirementLit(linking, id));
  return (
    <span class={`required ${isUntested ? "gap" : ""} ${isLit ? "lit" : ""}`}>{children}</span>
  );
}

/** Those that cannot be marked in an instruction, as when they stand in a file of the container. */
function Listed({
  requirements,
  linking,
}: {
  requirements: Requirement[];
  linking: Linking;
}): VNode[] {
  return requirements.map((requirement) => (
    <p key={requirement.id}>
      <Words ids={[requirement.id]} linking={linking}>
        {visible(requirement.text)}
      </Words>
      <RequirementButton id={requirement.id} linking={linking} />{" "}
      <span class="muted">{visible(formatPlace(requirement))}</span>
    </p>
  ));
}

function Text({ file, text, linking }: { file: string; text: string; linking: Linking }): VNode {
  const own = linking.requirements.filter((one) => one.file === file);
  const nodes = useMemo(() => markdownTree(text), [text]);
  const quoted = useMemo(() => placeQuotes(textOf(nodes), own), [nodes, linking.requirements]);
  const drawText = (whole: string, offset: number): ComponentChildren =>
    cutAtQuotes(whole, offset, quoted).map(({ text: piece, within, ending }) =>
      within.length ? (
        <>
          <Words ids={within} linking={linking}>
            {piece}
          </Words>
          {ending.map((id) => (
            <RequirementButton id={id} linking={linking} />
          ))}
        </>
      ) : (
        piece
      ),
    );
  const unplaced = own.filter(({ id }) => !quoted.some((one) => one.id === id));
  return (
    <>
      <MarkdownNodes nodes={nodes} drawText={drawText} />
      <Listed requirements={unplaced} linking={linking} />
    </>
  );
}

type Props = Pick<TaskView, "instructions"> & { linking: Linking };

export function Instruction({ instructions, linking }: Props): VNode {
  const [only, second] = instructions;
  const open = (file: string): VNode => (
    <Link title="Edit it" onClick={() => call("openFile", { file, rule: "" })}>
      {visible(file)}
    </Link>
  );
  const elsewhere = linking.requirements.filter(
    (one) => !instructions.some(({ file }) => file === one.file),
  );
  return (
    <Section title="Instruction" aside={only && !second && open(only.file)}>
      <div class="stack scrolled" tabIndex={0}>
        {instructions.map(({ file, text }) => (
          <div key={file} class="stack">
            {second && <h3>{open(file)}</h3>}
            <Text file={file} text={text} linking={linking} />
          </div>
        ))}
        {elsewhere.length > 0 && <h3>Stated in other files</h3>}
        <Listed requirements={elsewhere} linking={linking} />
      </div>
    </Section>
  );
}

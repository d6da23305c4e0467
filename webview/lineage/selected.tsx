import type { VNode } from "preact";
import type { LineageNode } from "../../extension/core/evolve/lineage/lineage";
import { Button } from "../shared/ui/controls";
import { Evolution } from "../shared/evolution";
import { ChangeList } from "../shared/findings";
import { Facts, FailureNotice, Label, Link, Section } from "../shared/ui/parts";
import { call, useAnswer } from "./host";

interface SelectedProps {
  node: LineageNode;
  nodes: LineageNode[];
  version: unknown;
}

/** A node, and the edge from its parent. */
export function SelectedNode({ node, nodes, version }: SelectedProps): VNode {
  const { id, name, proposal, labels, change, generation } = node;
  const answer = useAnswer("edge", id, version);
  const { edge, failure } = answer?.id === id ? answer : {};
  const aside = (
    <>
      {labels.map((label) => (
        <Label>{label}</Label>
      ))}
      <div class="row actions">
        <Button
          icon={proposal ? "git-pull-request" : "go-to-file"}
          onClick={() => call("open", id)}
        >
          {proposal ? "Review it" : "Open the task"}
        </Button>
        {!proposal && (
          <Button icon="type-hierarchy-sub" onClick={() => call("evolve", id)}>
            Evolve it
          </Button>
        )}
      </div>
    </>
  );
  return (
    <div class="stack selected-node">
      <Section title={name} aside={aside}>
        <Facts
          facts={{
            Generation: generation,
            Parent: nodes.find((each) => each.id === node.parent)?.name,
            [change?.proposer === "forge" ? "Action" : "Direction"]: change?.name,
            Effort: change?.effort,
          }}
        />
        {failure && <FailureNotice failure={failure} />}
      </Section>
      {edge && <Evolution edge={edge} />}
      {edge && (
        <Section
          title="Files"
          aside={
            edge.files.length > 0 && (
              <Link onClick={() => call("openDiff", { id })}>Open the diff</Link>
            )
          }
        >
          <ChangeList changes={edge.files} onOpen={(file) => call("openDiff", { id, file })} />
        </Section>
      )}
    </div>
  );
}

import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { LineageNode } from "../../extension/core/evolve/lineage/lineage";
import type { Band } from "../../extension/core/workspace/settings";
import { formatBareRate } from "../shared/format";
import { Icon, LookIcon } from "../shared/ui/icon";
import { type Look, PROPOSAL_LOOKS } from "../shared/looks";
import { RateTrack } from "../shared/charts/rate";
import { SuspectCounts } from "../shared/rollouts/remarks";
import { call, type LineageView, type Shown } from "./host";

const CARD = { width: 176, height: 110 };
const GAP = { x: 108, y: 14 };
const HEADING_HEIGHT = 24;

const TRAINING_LOOKS: Partial<Record<string, Look>> = {
  cleared: { icon: "check", tone: "good", text: "Cleared in training" },
  current: { icon: "location", tone: "info", text: "Training is here" },
  "passed-over": { icon: "debug-step-over", tone: "muted", text: "Passed over in training" },
  barred: { icon: "circle-slash", tone: "warn", text: "Barred from training" },
};

interface Placed {
  node: LineageNode;
  x: number;
  y: number;
}

/** A first child continues its parent's row, and each other begins a new one. */
function place(nodes: LineageNode[]): Placed[] {
  const placed: Placed[] = [];
  let row = 0;
  const visit = (node: LineageNode, depth: number): void => {
    placed.push({
      node,
      x: depth * (CARD.width + GAP.x),
      y: HEADING_HEIGHT + row * (CARD.height + GAP.y),
    });
    nodes
      .filter(({ parent }) => parent === node.id)
      .forEach((child, index) => {
        if (index) row++;
        visit(child, depth + 1);
      });
  };
  if (nodes[0]) visit(nodes[0], 0);
  return placed;
}

function Connector({ from, to }: { from: Placed; to: Placed }): VNode {
  const [start, end] = [from.x + CARD.width, to.x - 2];
  const [y1, y2] = [from.y + CARD.height / 2, to.y + CARD.height / 2];
  const bend = y1 === y2 ? "" : `h8 V${y2 - 8} q0 8 8 8`;
  const { proposer, name } = to.node.change ?? {};
  return (
    <g>
      <path d={`M${start} ${y1} ${bend} H${end}`} class={to.node.proposal && "waiting"} />
      <path d={`M${end - 6} ${y2 - 4} l6 4 l-6 4`} />
      <text x={start + GAP.x / 2 + 2} y={y2 - 7}>
        {name}
      </text>
      <text x={start + GAP.x / 2 + 2} y={y2 + 15} class="proposer">
        {proposer}
      </text>
    </g>
  );
}

function Card({ node, shown, band }: { node: LineageNode; shown: Shown; band: Band }): VNode {
  const { id, name, path, status, rate } = node;
  const state = shown.training?.status?.tasks.find((task) => task.path === path)?.state;
  const look =
    status === "task"
      ? TRAINING_LOOKS[state ?? ""]
      : { ...PROPOSAL_LOOKS[status], text: `Proposal, ${status}` };
  const flag = shown.flags.find((each) => each.node === id);
  return (
    <>
      <span class="line node-line">
        <strong class="node-name" title={path}>
          {name}
        </strong>
        {flag && <Icon name="warning" tone="warn" label={flag.message} />}
      </span>
      <span class="line node-line muted">
        {look && <LookIcon look={look} />}
        <span class="grow clipped" aria-hidden={!!look}>
          {look?.text ?? "Task"}
        </span>
        <SuspectCounts of={rate} isTight />
      </span>
      <span class={`line node-line figure ${rate ? "" : "muted"}`}>
        {rate ? formatBareRate(rate) : "not probed"}
      </span>
      {rate && <RateTrack band={band} measured={rate} />}
    </>
  );
}

export interface GraphProps {
  view: LineageView;
  shown: Shown;
  selected: string;
  onSelect: (id: string) => void;
}

export function Graph({ view: { band }, shown, selected, onSelect }: GraphProps): VNode {
  const placed = place(shown.nodes);
  const byId = new Map(placed.map((each) => [each.node.id, each]));
  const size = {
    width: Math.max(...placed.map(({ x }) => x)) + CARD.width + 2,
    height: Math.max(...placed.map(({ y }) => y)) + CARD.height + 2,
  };
  const generations = new Map(placed.map(({ x, node }) => [x, node.generation]));
  const chosen = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const card = chosen.current;
    if (card?.parentElement?.contains(document.activeElement)) card.focus();
    else
      card?.closest(".graph")?.scrollTo({
        left: card.offsetLeft + CARD.width - (card.closest(".graph")?.clientWidth ?? 0) + 2,
      });
  }, [selected]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const at = byId.get(selected);
    const peers = placed.filter(({ x }) => x === at?.x);
    const index = peers.findIndex((each) => each === at);
    const next = {
      ArrowLeft: byId.get(at?.node.parent ?? ""),
      ArrowRight: placed.find(({ node }) => node.parent === selected),
      ArrowUp: peers[index - 1],
      ArrowDown: peers[index + 1],
    }[event.key];
    if (event.key === "Enter") void call("open", selected);
    if (!next) return;
    event.preventDefault();
    onSelect(next.node.id);
  };

  return (
    <div class="graph">
      <div
        style={size}
        role="group"
        aria-label="Generations. The arrow keys move through them, and Enter opens one."
        onKeyDown={onKeyDown}
      >
        <svg {...size} aria-hidden="true">
          {[...generations].map(([x, generation]) => (
            <text x={x + CARD.width / 2} y={13} class="proposer">
              Generation {generation}
            </text>
          ))}
          {placed.map((to) => {
            const from = byId.get(to.node.parent ?? "");
            return from && <Connector from={from} to={to} />;
          })}
        </svg>
        {placed.map(({ node, x, y }) => (
          <button
            key={node.id}
            ref={node.id === selected ? chosen : undefined}
            class={`node ${node.proposal ? "waiting" : ""}`}
            style={{ left: x, top: y, ...CARD }}
            aria-pressed={node.id === selected}
            tabIndex={node.id === selected ? 0 : -1}
            onClick={() => onSelect(node.id)}
            onDblClick={() => void call("open", node.id)}
          >
            <Card node={node} shown={shown} band={band} />
          </button>
        ))}
      </div>
    </div>
  );
}

import type { ComponentChildren, VNode } from "preact";
import { Meter } from "../shared/ui/parts";

interface FiguresProps {
  label: string;
  /** The first heads the rows' names. Each other heads figures, over as many columns as it says. */
  head: [string, ...(string | [title: string, columns: number])[]];
  class?: string;
  children: ComponentChildren;
}

export function Figures({
  label,
  head: [names, ...others],
  class: style,
  children,
}: FiguresProps): VNode {
  return (
    <table class={style} aria-label={label}>
      <thead>
        <tr>
          <th>{names}</th>
          {others.map((each) => {
            const [title, columns] = typeof each === "string" ? [each, 1] : each;
            return (
              <th class="figure" colSpan={columns} aria-label={title || "Controls"}>
                {title}
              </th>
            );
          })}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

/** Two cells: a bar, and the figure that it stands for. */
export function Bar({
  children,
  ...meter
}: {
  share: number;
  isLit: boolean;
  children: ComponentChildren;
}): VNode {
  return (
    <>
      <td class="meter-cell">
        <Meter {...meter} />
      </td>
      <td class="figure">{children}</td>
    </>
  );
}

import type { ComponentChildren, VNode } from "preact";

interface TableProps {
  label: string;
  /** A heading may span several columns. One without a title stands over controls. */
  head: (string | [title: string, columns: number])[];
  /** How many of the headings stand over text. The rest stand over figures. */
  texts?: number;
  class?: string;
  children: ComponentChildren;
}

export function Table({ label, head, texts = 1, class: style, children }: TableProps): VNode {
  const headings = head.map((each, index) => {
    const [title, columns] = typeof each === "string" ? [each, 1] : each;
    return (
      <th class={index < texts ? "" : "figure"} colSpan={columns} aria-label={title || "Controls"}>
        {title}
      </th>
    );
  });
  return (
    <table class={style} aria-label={label}>
      <thead>
        <tr>{headings}</tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

interface BarProps {
  share: number;
  isLit: boolean;
  children: ComponentChildren;
}

/** Two cells: a bar, and the figure that it stands for. The bar says nothing more. */
export function Bar({ share, isLit, children }: BarProps): VNode {
  return (
    <>
      <td class="meter-cell">
        <div class="meter" aria-hidden="true">
          <div
            class={isLit ? "" : "dim"}
            style={{ width: `${100 * Math.min(1, Math.max(0, share))}%` }}
          />
        </div>
      </td>
      <td class="figure">{children}</td>
    </>
  );
}

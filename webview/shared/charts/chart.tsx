// Observable Plot, with marks that have a tooltip and answer to the mouse and the keyboard alike.
import { plot, type PlotOptions, type RenderFunction } from "@observablehq/plot";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "../ui/hooks";

const TARGET = "chart-target";
const TIP_WIDTH = 340;

/** The `render` option for a mark of `data`. It makes a button of each of the mark's shapes. */
export function clickable<T>(
  data: T[],
  tip: (datum: T) => string,
  open: (datum: T) => unknown,
): RenderFunction {
  return (index, scales, values, dimensions, context, next) => {
    const group = next?.(index, scales, values, dimensions, context) ?? null;
    index.forEach((place, order) => {
      const [datum, shape] = [data[place], group?.children[order]];
      if (datum === undefined || !shape) return;
      shape.classList.add(TARGET);
      shape.setAttribute("role", "button");
      shape.setAttribute("tabindex", "-1");
      shape.setAttribute("aria-label", tip(datum));
      shape.addEventListener("click", () => open(datum));
    });
    return group;
  };
}

interface ChartProps {
  label: string;
  /** Called again when the width or one of `inputs` changes. */
  draw: (width: number) => PlotOptions;
  inputs: unknown[];
}

export function Chart({ label, draw, inputs }: ChartProps): VNode {
  const canvas = useRef<HTMLDivElement>(null);
  const { width } = useSize(canvas);
  const [tip, setTip] = useState<{ text: string; style: Record<string, number> }>();
  const targets = (): SVGElement[] => [
    ...(canvas.current?.querySelectorAll<SVGElement>(`.${TARGET}`) ?? []),
  ];
  const focused = (): number => targets().findIndex((shape) => shape === document.activeElement);

  useLayoutEffect(() => {
    if (!width) return;
    const hadFocus = focused();
    const figure = plot({ width, className: "plot", ...draw(width) });
    // The content policy forbids the style sheet that Plot adds. charts.css has its rules.
    figure.querySelector("style")?.remove();
    canvas.current?.replaceChildren(figure);
    targets()[hadFocus]?.focus({ preventScroll: true });
  }, [width, ...inputs]);

  const showTip = ({ target }: Event): void => {
    const shape = (target as Element).closest(`.${TARGET}`);
    if (!shape) {
      setTip(undefined);
      return;
    }
    const box = shape.getBoundingClientRect();
    const left = Math.max(4, Math.min(box.left, window.innerWidth - TIP_WIDTH - 8));
    const style: Record<string, number> =
      box.bottom < window.innerHeight - 150
        ? { left, top: box.bottom + 4 }
        : { left, bottom: window.innerHeight - box.top + 4 };
    setTip({ text: shape.getAttribute("aria-label") ?? "", style });
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    const [shapes, at] = [targets(), focused()];
    const next = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: shapes.length - 1 }[
      event.key
    ];
    if (next !== undefined) shapes[next]?.focus();
    else if (event.key === "Escape") setTip(undefined);
    else if (event.key === "Enter" || event.key === " ")
      shapes[at]?.dispatchEvent(new Event("click"));
    else return;
    event.preventDefault();
  };

  return (
    <div class="chart">
      <div
        ref={canvas}
        role="group"
        aria-label={`${label}. The left and right arrows move through its marks.`}
        tabIndex={0}
        onPointerOver={showTip}
        onPointerLeave={() => setTip(undefined)}
        onFocusIn={showTip}
        onFocusOut={() => setTip(undefined)}
        onKeyDown={onKeyDown}
      />
      {tip && (
        <div class="tooltip" role="tooltip" style={{ ...tip.style, maxWidth: TIP_WIDTH }}>
          {tip.text}
        </div>
      )}
    </div>
  );
}

/** At most about `most` whole numbers from 1 to `last`, at round intervals. */
export function wholeTicks(last: number, most: number): number[] {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, last / most)));
  const gap = unit * ([1, 2, 5].find((factor) => last / (unit * factor) <= most) ?? 10);
  const ticks = Array.from({ length: Math.floor(last / gap) }, (_, index) => (index + 1) * gap);
  return gap > 2 ? [1, ...ticks] : ticks;
}

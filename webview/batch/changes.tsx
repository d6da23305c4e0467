import type { VNode } from "preact";
import { CHANGE_TITLES, formatCount, formatTasks } from "../../extension/core/batch/wording";
import type { Change } from "../../extension/core/use-cases/batch";
import { Button } from "../shared/ui/controls";
import { Icon } from "../shared/ui/icon";
import type { Filtering } from "./filters";
import { call, type Overview } from "./host";
import { CHANGE_LOOKS } from "./looks";

/** For these, that there are none is news too. */
const ALWAYS_SHOWN: Change[] = ["fixed", "still-wrong", "newly-wrong", "rejected-before"];

type Comparison = NonNullable<Overview["comparison"]>;

/** What has become of the tasks since an earlier delivery. */
export function Changes({ of, filter, setFilter }: { of: Comparison } & Filtering): VNode {
  const chips = (Object.keys(CHANGE_TITLES) as Change[]).map((change) => {
    const count = of.changes.find(({ value }) => value === change)?.count ?? 0;
    if (!count && !ALWAYS_SHOWN.includes(change)) return null;
    const isPicked = filter.change?.includes(change) ?? false;
    const { icon, tone } = CHANGE_LOOKS[change];
    return (
      <button
        key={change}
        class="chip"
        aria-pressed={isPicked}
        onClick={() => setFilter(isPicked ? {} : { change: [change] })}
      >
        <Icon name={icon} tone={count ? tone : "muted"} />
        {CHANGE_TITLES[change]} <strong class="figure">{formatCount(count)}</strong>
      </button>
    );
  });
  return (
    <section class="strip" aria-label="Since the last delivery">
      <div class="row">
        <h2>Since {of.earlier}</h2>
        {chips}
        <span class="muted">
          {formatTasks(of.added)} added, {formatCount(of.dropped)} dropped
        </span>
        <span class="line actions">
          <Button icon="close" title="Stop comparing" onClick={() => call("compare", false)} />
        </span>
      </div>
    </section>
  );
}

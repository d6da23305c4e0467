import type { VNode } from "preact";
import { formatCount, formatTasks } from "../../extension/core/batch/wording";
import type { BatchFilter } from "../../extension/core/use-cases/batch";
import { visible } from "../shared/format";
import { useSaved } from "../shared/host/host";
import { mount, type PageProps } from "../shared/host/mount";
import { Button } from "../shared/ui/controls";
import { Empty, Header, Label } from "../shared/ui/parts";
import { Changes } from "./changes";
import { Faults } from "./faults";
import { Funnel } from "./funnel";
import { type BatchView, call, type Overview } from "./host";
import { QualityOfBatch } from "./quality";
import { NOTHING } from "./selection";
import { Tasks } from "./tasks";
import "./batch.css";

function BatchPage({ view }: PageProps<BatchView>): VNode {
  const { name, overview, reading, version } = view;
  const hasTasks = !!overview?.total;
  const badges = hasTasks && (
    <>
      <span class="muted figure">{formatTasks(overview.total)}</span>
      {!overview.isTrusted && <Label>Restricted Mode: nothing can be run or decided</Label>}
    </>
  );
  const actions = hasTasks && (
    <>
      <Button
        icon="git-compare"
        title="Compare with an earlier delivery"
        onClick={() => call("compare", true)}
      >
        Compare…
      </Button>
      <Button
        icon="mail"
        title="Write one HTML file to send back"
        onClick={() => call("report", null)}
      >
        Report…
      </Button>
      <Button
        icon="export"
        title="Export the tasks that pass the gate as a dataset"
        disabled={!overview.isTrusted}
        onClick={() => call("export", null)}
      >
        Export…
      </Button>
    </>
  );
  return (
    <main class="workbench">
      <Header title={visible(name)} badges={badges} actions={actions} />
      {reading?.total === 0 && (
        <Empty icon="loading" text="Finding the tasks and their verdicts." />
      )}
      {!!reading?.total && (
        <Empty
          icon="loading"
          text={`Read and linted ${formatCount(reading.done)} of ${formatTasks(reading.total)}. Only the first time takes this long.`}
        >
          <progress aria-label="Reading the tasks" value={reading.done} max={reading.total} />
        </Empty>
      )}
      {overview?.total === 0 && (
        <Empty icon="inbox" text="This folder has no tasks. Import a delivery, and it shows here.">
          <Button primary disabled={!overview.isTrusted} onClick={() => call("importTasks", null)}>
            Import tasks
          </Button>
        </Empty>
      )}
      {hasTasks && <Workbench overview={overview} version={version} />}
    </main>
  );
}

function Workbench({ overview, version }: { overview: Overview; version: number }): VNode {
  const [filter, saveFilter] = useSaved<BatchFilter>("filter", {});
  const [selection, setSelection] = useSaved("selection", NOTHING);
  // "All" of one filter must not become all of the next.
  const setFilter = (next: BatchFilter): void => {
    setSelection(NOTHING);
    saveFilter(next);
  };
  const filtering = { filter, setFilter };
  return (
    <>
      <div class="overview">
        <QualityOfBatch overview={overview} {...filtering} />
        <Funnel steps={overview.funnel} {...filtering} />
      </div>
      {overview.comparison && <Changes of={overview.comparison} {...filtering} />}
      <div class="panes">
        <Faults version={version} {...filtering} />
        <Tasks
          overview={overview}
          version={version}
          selection={selection}
          onSelect={setSelection}
          {...filtering}
        />
      </div>
    </>
  );
}

mount(BatchPage);

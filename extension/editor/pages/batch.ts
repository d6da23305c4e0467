import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import {
  type Batch,
  batchQuerySchema,
  queryBatch,
  USUAL_SAMPLE_SIZE,
} from "../../core/use-cases/batch";
import { execute, executeOnAll } from "../ui/commands";
import { actionSchema, actOn, askEarlierDelivery, writeReport } from "./batch-actions";
import { addressSchema, readOrReport } from "./batch-reading";
import { isSampling, onDidChangeSampling, runSample, stopSample } from "./batch-sample";
import { chartOf, chartSchema, countsOf, rowsOf, selectionSchema, totalsOf } from "./batch-table";
import { definePage, type Handler, on, onCommand, onPath } from "./kind";

export const batchPage = definePage({
  name: "batch",
  address: addressSchema,
  // A decision on a proposal is also something that Undo takes back.
  follows: () => ({ sections: ["tasks", "verdicts", "proposals"], events: [onDidChangeSampling] }),

  async read(address, app) {
    const { root, folder } = address;
    const project = app.projects.of(root);
    const { batch, reading } = await readOrReport(project, address);
    const name = path.basename(folder);
    /** While there is no batch, the page offers nothing. */
    const onBatch = <Takes, Gives>(
      schema: z.ZodType<Takes>,
      run: (batch: Batch, takes: Takes) => Gives,
    ): Handler<Takes, Gives | undefined> => on(schema, (takes) => batch && run(batch, takes));
    return {
      title: `Batch: ${name}`,
      isLive: !batch,
      view: {
        name,
        reading,
        /** It holds no task: the page asks for those that it shows. */
        overview: batch && {
          ...totalsOf(batch),
          sampleSize: USUAL_SAMPLE_SIZE,
          isSampling: isSampling(folder),
          isTrusted: vscode.workspace.isTrusted,
          lastAction: app.reviewView.history.last?.summary,
        },
        /** Makes the page ask again, since any task may have changed. */
        version: Date.now(),
      },
      calls: {
        chart: onBatch(chartSchema, chartOf),
        count: onBatch(selectionSchema, countsOf),
        rows: onBatch(batchQuerySchema, (read, query) =>
          rowsOf(read, query, project.catalog.verifying),
        ),
        paths: onBatch(batchQuerySchema, (read, query) =>
          queryBatch(read, query).rows.map((row) => row.path),
        ),
        openTask: onPath(root, (task) => execute("openTask", task)),
        verifySample: onBatch(z.int().min(1).or(z.literal("all")), (read, size) =>
          runSample(project, folder, read, size),
        ),
        stopSample: on(z.null(), () => stopSample(folder)),
        act: onBatch(actionSchema, actOn),
        undo: onCommand("undoLastReview", root),
        /** False ends a comparison. */
        compare: on(z.boolean(), async (isWanted) =>
          execute("openBatch", folder, isWanted && (await askEarlierDelivery(project, folder))),
        ),
        report: on(z.null(), () => writeReport(project, address)),
        export: onBatch(z.null(), ({ rows }) =>
          executeOnAll(
            "exportSelection",
            rows.map((row) => row.folder),
          ),
        ),
        importTasks: onCommand("importTasks", root),
      },
    };
  },
});

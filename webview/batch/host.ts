import type { batchPage } from "../../extension/editor/pages/batch";
import { connect, type ViewOf } from "../shared/host/host";

export const { call, useAnswer } = connect<typeof batchPage>();

export type BatchView = ViewOf<typeof batchPage>;

/** Of the whole batch, whatever the filter. */
export type Overview = NonNullable<BatchView["overview"]>;

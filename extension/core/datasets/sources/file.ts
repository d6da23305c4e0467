import { PARQUET_MAGIC } from "../parquet/read";
import type { Source, SourceContext } from "../source";
import { openParquetFiles } from "./parquet";
import { checksumOf, firstBytes, openTar } from "./tar";

/** A tar or parquet file, told apart by its first bytes. */
export async function openFile(file: string, context: SourceContext): Promise<Source> {
  const isParquet = (await firstBytes(file)).toString("latin1").startsWith(PARQUET_MAGIC);
  const source = await (isParquet ? openParquetFiles([file], context) : openTar(file, context));
  return { ...source, revision: await checksumOf(file, context.operation.signal) };
}

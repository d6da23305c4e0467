// Reads a column of a parquet file a page at a time. The library's own reader loads a whole row
// group, and pyarrow puts a million rows in one.
import { open, stat } from "node:fs/promises";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { decompress as unzstd } from "fzstd";
import {
  asyncBufferFromFile,
  type Compressors,
  type FileMetaData,
  parquetMetadataAsync,
  parquetSchema,
  type RowGroup,
} from "hyparquet";
import { decompressLz4, decompressLz4Raw } from "hyparquet-compressors";
import { readColumn } from "hyparquet/src/column.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import * as z from "zod";
import { EnvwrightError, messageOf, systemCode } from "../../errors/errors";
import { requireWithin } from "../limits";

export const PARQUET_MAGIC = "PAR1";
export const PATH_COLUMN = "path";
export const TASK_COLUMN = "task_binary";

export interface ParquetFile {
  file: string;
  metadata: FileMetaData;
}

/** None may give more bytes than the page's header has announced. Snappy is built in. */
const COMPRESSORS: Compressors = {
  GZIP: (input, length) => gunzipSync(input, { maxOutputLength: length || 1 }),
  BROTLI: (input, length) => brotliDecompressSync(input, { maxOutputLength: length || 1 }),
  ZSTD: (input, length) => unzstd(input, new Uint8Array(length)),
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};

const MAX_HEADER_BYTES = 64 * 1024;
/** PLAIN_DICTIONARY and RLE_DICTIONARY. */
const DICTIONARY_ENCODINGS = [2, 8];

/** PageHeader in parquet.thrift, by the numbers of its fields. */
const count = z.number().int().min(0);
const pageHeaderSchema = z
  .object({
    field_2: count,
    field_3: count,
    field_5: z.object({ field_1: count, field_2: count }).optional(),
    field_7: z.object({ field_1: count }).optional(),
    field_8: z.object({ field_1: count, field_4: count }).optional(),
  })
  .transform(({ field_2: bytes, field_3: stored, field_5: v1, field_7: words, field_8: v2 }) => ({
    bytes,
    stored,
    rows: (v1 ?? v2)?.field_1 ?? 0,
    isDictionary: words !== undefined,
    usesDictionary: DICTIONARY_ENCODINGS.includes(v1?.field_2 ?? v2?.field_4 ?? 0),
  }));

export async function openParquet(file: string): Promise<ParquetFile> {
  try {
    const { size } = await stat(file);
    const end = await readRange(file, Math.max(0, size - 8), 8);
    if (end.toString("latin1", 4) === PARQUET_MAGIC)
      requireWithin("footerBytes", Math.min(end.readUInt32LE(), size));
    return { file, metadata: await parquetMetadataAsync(await asyncBufferFromFile(file)) };
  } catch (error) {
    throw unreadable(error, file);
  }
}

export function columnsOf({ metadata }: ParquetFile): string[] {
  return parquetSchema(metadata).children.map(({ element }) => element.name);
}

/** Gives each wanted row's number and value. A page without a wanted row is not read. */
export async function* valuesOf(
  parquet: ParquetFile,
  column: string,
  isWanted: (row: number) => boolean = () => true,
): AsyncIterable<[number, unknown]> {
  try {
    let firstRow = 0;
    for (const group of parquet.metadata.row_groups) {
      requireWithin("tasks", firstRow + Number(group.num_rows));
      yield* valuesInGroup(parquet, group, column, firstRow, isWanted);
      firstRow += Number(group.num_rows);
    }
  } catch (error) {
    throw unreadable(error, parquet.file);
  }
}

async function* valuesInGroup(
  { file, metadata }: ParquetFile,
  group: RowGroup,
  column: string,
  firstRow: number,
  isWanted: (row: number) => boolean,
): AsyncIterable<[number, unknown]> {
  const root = parquetSchema(metadata);
  const leaf = root.children.find(({ element }) => element.name === column);
  const chunk = group.columns.find((one) => one.meta_data?.path_in_schema.join() === column);
  if (!leaf || !chunk?.meta_data) throw new Error(`the column ${column} holds no plain values`);
  const { type, codec, dictionary_page_offset, data_page_offset } = chunk.meta_data;
  const decoder = {
    ...{ type, codec, element: leaf.element, pathInSchema: [column], schemaPath: [root, leaf] },
    ...{ parsers: DEFAULT_PARSERS, compressors: COMPRESSORS, utf8: column === PATH_COLUMN },
  };
  const endRow = firstRow + Number(group.num_rows);
  // Some writers give 0 for a dictionary that is not there.
  let offset = Number(dictionary_page_offset) || Number(data_page_offset);
  let dictionary: [offset: number, length: number] = [0, 0];
  for (let row = firstRow; row < endRow;) {
    const header = readerOf(await readRange(file, offset, MAX_HEADER_BYTES));
    const page = pageHeaderSchema.safeParse(deserializeTCompactProtocol(header)).data;
    if (!page || row + page.rows > endRow) throw new Error("a page has no sound header");
    requireWithin("pageBytes", Math.max(page.bytes, page.stored));
    const length = header.offset + page.stored;
    if (page.isDictionary) dictionary = [offset, length];
    const wanted = Array.from({ length: page.rows }, (_, index) => row + index).filter(isWanted);
    if (wanted.length) {
      const own = await readRange(file, offset, length);
      const bytes = page.usesDictionary
        ? Buffer.concat([await readRange(file, ...dictionary), own])
        : own;
      const rows = { groupStart: 0, selectStart: 0, selectEnd: page.rows, groupRows: page.rows };
      const [values = []] = readColumn(readerOf(bytes), rows, decoder).data;
      for (const one of wanted) yield [one, values[one - row]];
    }
    offset += length;
    row += page.rows;
  }
}

function readerOf(bytes: Buffer): { view: DataView; offset: number } {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

async function readRange(file: string, start: number, length: number): Promise<Buffer> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(length), 0, length, start);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

function unreadable(error: unknown, file: string): unknown {
  if (error instanceof EnvwrightError || /^E[A-Z]+$/.test(systemCode(error) ?? "")) return error;
  return new EnvwrightError(
    "invalid-archive",
    `This is not a parquet file, or it is damaged: ${messageOf(error)}.`,
    "Fetch it again.",
    { file },
  );
}

import { parse } from "csv-parse/sync";
import * as z from "zod";
import { EnvwrightError, messageOf } from "../../errors/errors";
import { parseJson, readText, unlessMissing, validate } from "../../files/files";

export interface RateRow {
  task: string;
  /** Unset where the cell is empty: the task is unprobed. */
  passRate?: number;
  /** Unset where the file gives none. */
  skills?: string[];
  trials?: number;
  tokens?: number;
}

const cellSchema = z.union([z.string(), z.number(), z.array(z.string())]).nullish();
type Cell = z.infer<typeof cellSchema>;
type Place = { file: string; line?: number };
type CsvRecord = { cells: string[]; place: Place };
type RawRow = { cells: [string, unknown][]; place: Place };

const SHAPE = "Give each task a row with the columns task, passRate and, if you like, skills.";
const SKILL_NAME = /[^\s,;|[\]"']+/g;
const NO_VALUE = /^(|-|n\/?a|#n\/a|null|none|nan)$/i;
/** What a spreadsheet calls the row that it adds below the others. */
const SUMMARY = /^(Total|TOTAL|Grand [Tt]otal|Sum|Average|Mean):?$/;

/** "Pass Rate (%)" and "pass_rate" both name the column "passrate". */
function columnOf(header: string): string {
  return header.toLowerCase().replace(/[^a-z]/g, "");
}

function fault(message: string, remedy: string, place: Place): EnvwrightError {
  return new EnvwrightError("invalid-rates", message, remedy, place);
}

/** Reads pass rates from JSON, or from CSV as a spreadsheet saves it. */
export async function readRatesFile(absolute: string, file: string): Promise<RateRow[]> {
  // A table that was pasted from a chat may still have its fence.
  const text = (await unlessMissing(readText(absolute)))?.replace(/^```\w*$/gm, "");
  if (text === undefined) throw fault("This file does not exist.", "Check the path.", { file });
  if (text.startsWith("PK\x03\x04")) {
    throw fault("This is a workbook, not text.", "Save the sheet as CSV.", { file });
  }
  const isJson = /^\s*[[{]/.test(text) || /\.json$/i.test(file);
  const rows = new Map<string, RateRow>();
  for (const raw of isJson ? jsonRows(text, file) : csvRows(text, file)) {
    const row = toRateRow(raw);
    if (rows.has(row.task)) throw fault(`${row.task} is listed twice.`, "Keep one row.", raw.place);
    rows.set(row.task, row);
  }
  if (!rows.size) throw fault("This file lists no task.", SHAPE, { file });
  return [...rows.values()];
}

function jsonRows(text: string, file: string): RawRow[] {
  const schema = z.array(
    z.record(z.string(), z.unknown()),
    "expected a list of {task, passRate, skills}",
  );
  const rows = validate(schema, parseJson(text, file), file);
  if (rows.length && !rows.some((row) => isHeader(Object.keys(row)))) {
    throw fault("No entry has both task and passRate.", SHAPE, { file });
  }
  return rows.map((row) => ({ cells: Object.entries(row), place: { file } }));
}

function isHeader(cells: string[]): boolean {
  return ["task", "passrate"].every((name) => cells.map(columnOf).includes(name));
}

function csvRows(text: string, file: string): RawRow[] {
  const lines = text.split("\n");
  // A title or a "sep=" line may stand above the header, which also shows the delimiter.
  for (const [index, line] of lines.entries()) {
    const delimiter = [",", ";", "\t", "|"].find((each) => isHeader(line.split(each)));
    if (!delimiter) continue;
    const [header, ...records] = csvRecords(text, delimiter, { file, line: index + 1 });
    const names = header?.cells ?? [];
    const taskColumn = names.map(columnOf).indexOf("task");
    if (SUMMARY.test(records.at(-1)?.cells[taskColumn] ?? "")) records.pop();
    return records
      .filter(({ cells }) => !isHeader(cells))
      .map(({ cells, place }) => {
        if (cells.slice(names.length).some(Boolean)) {
          const remedy = `Put quotes around a value that holds "${delimiter}".`;
          throw fault("This row has more cells than the header.", remedy, place);
        }
        return { cells: names.map((name, column) => [name, cells[column]]), place };
      });
  }
  throw fault("No header row names both task and passRate.", SHAPE, { file });
}

function csvRecords(text: string, delimiter: string, { file, line }: Place): CsvRecord[] {
  const records: CsvRecord[] = [];
  try {
    parse(text, {
      delimiter,
      from_line: line,
      relax_column_count: true,
      relax_quotes: true,
      trim: true,
      on_record: (cells, { lines }) => {
        if (cells.some(Boolean)) records.push({ cells, place: { file, line: lines } });
        return null;
      },
    });
  } catch (error) {
    throw fault(`This is not valid CSV: ${messageOf(error)}.`, "Correct the quotes.", { file });
  }
  return records;
}

function toRateRow({ cells, place }: RawRow): RateRow {
  const cell = (name: string): { header: string; value: Cell } => {
    const [found, second] = cells.filter(([header]) => columnOf(header) === name);
    const [header = name, value] = found ?? [];
    if (second) throw fault(`The column ${header} is there twice.`, "Keep one.", place);
    const parsed = cellSchema.safeParse(value);
    if (!parsed.success) throw fault(`${header} cannot be ${JSON.stringify(value)}.`, SHAPE, place);
    return { header, value: parsed.data };
  };
  const textOf = (name: string): string => String(cell(name).value ?? "").trim();
  const task = textOf("task").normalize();
  if (!task) throw fault("A row names no task.", SHAPE, place);

  const count = (name: string): number | undefined => {
    const text = textOf(name);
    if (NO_VALUE.test(text)) return undefined;
    if (/^\d+([.,]0{1,2})?$/.test(text)) return parseInt(text, 10);
    throw fault(`${task} has "${text}" ${name}.`, "Write a whole number, in digits only.", place);
  };
  const passRate = parseRate(textOf("passrate"), cell("passrate").header.includes("%"));
  if (passRate !== undefined && !(passRate >= 0 && passRate <= 1)) {
    const message = `${task} has the pass rate "${textOf("passrate")}".`;
    throw fault(message, "Write a number from 0 to 1, or a percentage with its % sign.", place);
  }
  const { value } = cell("skills");
  const skills = Array.isArray(value) ? value : (textOf("skills").match(SKILL_NAME) ?? undefined);
  return { task, passRate, skills, trials: count("trials"), tokens: count("tokens") };
}

/** Gives NaN for what is no number. A rate has no thousands, so a comma is a decimal mark. */
function parseRate(text: string, inPercent: boolean): number | undefined {
  if (NO_VALUE.test(text)) return undefined;
  const [, wins, trials] = /^(\d+)\s*\/\s*(\d+)$/.exec(text) ?? [];
  if (trials) return Number(wins) / Number(trials);
  const [, digits, percent] = /^\+?([\d.,]+(?:e[+-]?\d+)?)\s*(%?)$/i.exec(text) ?? [];
  return Number(digits?.replace(",", ".")) / (percent || inPercent ? 100 : 1);
}

import { InputError } from '../../core/errors.js'
import { isBlank } from '../../core/text.js'
import { isBlankRecord, previewRecords, type CsvRecord, type Dialect } from './csv-records.js'

export interface CsvOptions {
  /** The separator of a CSV file. By default it is recognised: comma, tab, semicolon or bar. */
  delimiter?: string
  /** The column names of a CSV file that has no header. */
  columns?: readonly string[]
  /** The line of a CSV file that holds the header. By default it is the first, after any title. */
  headerLine?: number
  /** Whether double quotes enclose cells. `false` for a file that was written without quoting, as TSV often is. */
  quotes?: boolean
}

export interface CsvLayout extends Dialect {
  /** The line of the header or, in a file without one, of the first row. */
  firstLine: number
}

const DELIMITERS = [',', '\t', ';', '|']
const PREVIEW = 60
const MOST_TITLE_ROWS = 10

/** Works out the separator, and where the table starts, from the head of a file. */
export function findLayout(head: string, whole: boolean, usual: string, options: CsvOptions, file: string): CsvLayout {
  const declared = /^"?sep=(.)"?\r?\n/i.exec(head)?.[1]
  const given = options.delimiter ?? declared
  const from = options.headerLine ?? (declared ? 2 : 1)
  const candidates = (given ? [given] : DELIMITERS).map((bare) => {
    const delimiter = given ?? withTypedSpace(head, bare)
    const preview = previewRecords(head, { delimiter, quotes: options.quotes }, PREVIEW + from)
    if (!whole && preview.length > 1) preview.pop()
    const records = preview.filter((record) => record.line >= from && !isBlankRecord(record))
    const table = records.slice(options.columns || options.headerLine ? 0 : countTitleRows(records))
    const width = options.columns?.length ?? table[0]?.cells.length ?? 0
    const fitting = table.filter(({ cells }) => cells.length === width).length
    return {
      delimiter,
      table,
      top: records[0],
      firstLine: table[0]?.line ?? from,
      width,
      fit: width > 1 ? fitting / table.length || 0 : 0,
    }
  })
  const best = Math.max(...candidates.map(({ fit }) => fit))
  const tied = candidates.filter(({ fit }) => fit === best)
  const widest = Math.max(...tied.map(({ width }) => width))
  const choices = tied.filter(({ width }) => width === widest)
  const chosen = choices.find(({ delimiter }) => delimiter.startsWith(usual)) ?? choices[0]!
  if (best > 0 && choices.length > 1 && !chosen.delimiter.startsWith(usual)) {
    const names = choices.map(({ delimiter }) => JSON.stringify(delimiter))
    throw new InputError(`The separator could be ${names.join(' or ')}.`, {
      location: { file },
      fix: `Say which: { delimiter: ${names[0]} }.`,
      options: ['delimiter'],
    })
  }
  const {
    top,
    table: [header, next],
  } = chosen
  if (
    !given &&
    top?.cells.length === 1 &&
    chosen.width === 2 &&
    header!.line === top.line + 1 &&
    !chosen.delimiter.startsWith(usual)
  ) {
    throw new InputError(
      `This is one column, or a title above two that ${JSON.stringify(chosen.delimiter)} separates.`,
      {
        location: { file, line: top.line },
        fix: `Say which: { delimiter: ${JSON.stringify(usual)} }, or { headerLine: ${header!.line} }.`,
        options: ['delimiter', 'headerLine'],
      },
    )
  }
  if (
    header &&
    next &&
    !options.columns &&
    !options.headerLine &&
    header.cells.slice(1, header.cells.findLastIndex(Boolean)).some(isBlank) &&
    looksLikeHeader(next) &&
    !next.cells.some(isBlank)
  ) {
    throw new InputError(
      'The header seems to take two rows: this one has gaps, and the next looks like column names.',
      {
        location: { file, line: header.line },
        fix: `Say which holds the names: { headerLine: ${next.line} }, or ${header.line}.`,
        options: ['headerLine'],
      },
    )
  }
  return { delimiter: chosen.delimiter, quotes: options.quotes, firstLine: chosen.firstLine }
}

/** `id, text`, where the first line has a space after every separator and the second too. */
function withTypedSpace(head: string, delimiter: string): string {
  const lines = head.split(/[\r\n]+/, 2).map((line) =>
    line
      .replace(/"[^"]*"/g, '""')
      .split(delimiter)
      .slice(1),
  )
  const spaced = lines.every(
    (cells) =>
      cells.length > 0 && cells.every((cell) => /^($|[ "])/.test(cell)) && cells.some((cell) => cell.startsWith(' ')),
  )
  return spaced && delimiter !== '\t' ? `${delimiter} ` : delimiter
}

/** Rows above the header: ones that fill only their first cell or are comments, with a real header under them. */
function countTitleRows(records: CsvRecord[]): number {
  const filled = ({ cells }: CsvRecord): number => cells.filter((cell) => !isBlank(cell)).length
  const width = records.at(-1)?.cells.length
  const isTitle = (record: CsvRecord): boolean =>
    (filled(record) === 1 && !isBlank(record.cells[0]!)) ||
    (record.raw.startsWith('#') && record.cells.length !== width)
  const count = records.findIndex((record) => !isTitle(record))
  if (count < 1 || count > MOST_TITLE_ROWS) return 0
  const [first, header] = [records[0]!, records[count]!]
  // `text` directly above the rest is the header of a table with one column.
  const namesColumn =
    first.cells.length <= 2 && /^[\p{L}\p{M}\p{N}_.-]+$/u.test(first.cells[0]!) && records[1]!.line === first.line + 1

  const below = records.slice(count + 1)
  const regular = below.filter(({ cells }) => cells.length === header.cells.length).length >= below.length * 0.9
  return !namesColumn && looksLikeHeader(header) && below.length > 0 && regular ? count : 0
}

function looksLikeHeader({ cells }: CsvRecord): boolean {
  const names = cells.filter((cell) => !isBlank(cell))
  return new Set(names).size === names.length && names.every((name) => name.length <= 80 && Number.isNaN(Number(name)))
}

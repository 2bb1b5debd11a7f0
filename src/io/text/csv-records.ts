import { Parser, type Options } from 'csv-parse'
import { parse } from 'csv-parse/sync'
import { codeOf, InputError, messageOf } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { isBlank } from '../../core/text.js'
import { rowTooLong, type Limits } from '../limits.js'

export interface CsvRecord {
  cells: string[]
  /** The line that the record starts on. */
  line: number
  raw: string
}

export interface Dialect {
  delimiter: string
  /** Undefined where the user did not say: quotes count, but a doubtful use of them is refused. */
  quotes: boolean | undefined
}

type Parsed = { record: string[]; raw: string }

/** A separator that ends in a space, as people type it, also stands for the same without the space. */
function optionsFor({ delimiter, quotes }: Dialect): Options {
  return {
    delimiter: /^\S+ $/.test(delimiter) ? [delimiter, delimiter.trimEnd()] : delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    ...(quotes === false && { quote: null }),
  }
}

/** A record of empty cells. `""` alone on a line is not one: that is how writers spell one empty cell. */
export function isBlankRecord({ cells, raw }: CsvRecord): boolean {
  return cells.every(isBlank) && !(cells.length === 1 && raw.includes('"'))
}

function numberLines(): (parsed: Parsed) => CsvRecord {
  let next = 1
  return ({ record: cells, raw }) => {
    const line = next++
    for (const cell of cells) if (cell.includes('\n') || cell.includes('\r')) next += cell.match(/\r\n?|\n/g)!.length
    return { cells, line, raw }
  }
}

/** The first records of a file's head, as far as they parse with this delimiter. */
export function previewRecords(head: string, dialect: Dialect, most: number): CsvRecord[] {
  const parsed = parse(head, { ...optionsFor(dialect), raw: true, to: most, skip_records_with_error: true })
  return (parsed as unknown as Parsed[]).map(numberLines())
}

export const UNCLOSED = 'a quote that is not closed'
const QUOTING =
  'Put such a cell in double quotes, and double each quote inside it. For a file without quoting, set quotes: false.'

export async function* readRecords(
  text: AsyncIterable<string>,
  dialect: Dialect,
  file: string,
  limits: Limits,
): AsyncIterable<CsvRecord[]> {
  const number = numberLines()
  let records: CsvRecord[] = []
  const collect = (parsed: Parsed): null => {
    records.push(number(parsed))
    return null
  }
  const parser = new Parser({
    ...optionsFor(dialect),
    raw: true,
    on_record: collect as unknown as Options['on_record'],
  })
  let openLength = 0
  // Errors arrive through the callbacks below.
  parser.on('error', () => {}).resume()

  async function* settle(start: (done: (error?: Error | null) => void) => void): AsyncIterable<CsvRecord[]> {
    const error = await new Promise<Error | null | undefined>(start)
    const ready = records
    if (ready.length > 0) openLength = 0
    records = []
    yield ready
    const location = (): Location => ({ file, line: number({ record: [], raw: '' }).line })
    if (openLength > limits.maxRowLength) throw rowTooLong(location(), limits, UNCLOSED)
    if (!error) return
    const unclosed = codeOf(error) === 'CSV_QUOTE_NOT_CLOSED'
    throw new InputError(unclosed ? 'A quote opens in this row and is never closed.' : 'This row is not valid CSV.', {
      location: location(),
      evidence: unclosed ? undefined : messageOf(error),
      fix: `The file may be cut off, or a cell may start with a quote. ${QUOTING}`,
      options: ['quotes'],
    })
  }
  for await (const piece of text) {
    openLength += piece.length
    yield* settle((done) => parser.write(piece, done))
  }
  yield* settle((done) => parser.end(done))
}

/**
 * A quote inside a cell is taken as text, as in Python. But one at the start of a cell, with another some lines on,
 * would join the rows between them in silence.
 */
export function refuseStrayQuote({ cells, raw, line }: CsvRecord, dialect: Dialect, file: string): void {
  const holdsRows = (cell: string): boolean => cell.includes('\t') && /[\r\n]/.test(cell)
  const lines = (): string[] => raw.trim().split(/\r\n?|\n/)
  if (
    dialect.delimiter === '\t' &&
    dialect.quotes === undefined &&
    cells.some(holdsRows) &&
    lines().every((each) => each.split('\t').length === cells.length)
  ) {
    throw new InputError('A quoted cell spans lines that each look like a row.', {
      location: { file, line },
      fix: 'If they are rows, and the quotes are part of their text, set quotes: false. Otherwise set quotes: true.',
      options: ['quotes'],
    })
  }
  if (!cells.some((cell) => cell.startsWith('"') && /[\r\n]/.test(cell))) return
  try {
    parse(raw, { ...optionsFor(dialect), relax_quotes: false })
  } catch {
    throw new InputError('A cell starts with a quote that does not close at its end, and so swallows the next line.', {
      location: { file, line },
      fix: QUOTING,
      options: ['quotes'],
    })
  }
}

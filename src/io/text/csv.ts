import type { Chunks } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { transform } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { isBlank } from '../../core/text.js'
import { rowTooLong, type Limits } from '../limits.js'
import { readCell } from './cells.js'
import type { CsvLayout, CsvOptions } from './csv-layout.js'
import { isBlankRecord, readRecords, refuseStrayQuote, UNCLOSED, type CsvRecord } from './csv-records.js'

/** The rows of a table. A cell stays text, unless it holds chat messages: `007` is not 7, and `NA` is not missing. */
export function readCsv(
  text: AsyncIterable<string>,
  file: string,
  layout: CsvLayout,
  { columns: given, headerLine }: CsvOptions,
  limits: Limits,
  notes: Set<string>,
): Chunks<Record<string, unknown>> {
  const { delimiter, firstLine } = layout
  let columns = given
  let firstEmpty: number | undefined
  return transform(readRecords(text, layout, file, limits), (record) => {
    if (isBlankRecord(record)) {
      if (columns && record.cells.length > 1)
        notes.add(`${file}: rows of empty cells were skipped, the first on line ${(firstEmpty ??= record.line)}.`)
      return undefined
    }
    if (record.line < firstLine) {
      if (!headerLine)
        notes.add(`${file}: the table starts on line ${firstLine}; what stands above it was taken for a title.`)
      return undefined
    }
    if (record.raw.length > limits.maxRowLength + 2) throw rowTooLong({ file, line: record.line }, limits, UNCLOSED)
    refuseStrayQuote(record, layout, file)
    if (!columns) {
      columns = columnNames(record, file)
      return undefined
    }
    const { cells, line } = record
    const location = { file, line }
    if (cells.length < columns.length || !cells.slice(columns.length).every(isBlank)) {
      const where = given ? 'the option columns names' : 'the header has'
      throw new InputError(`This row has ${plural(cells.length, 'cell')}, but ${where} ${columns.length}.`, {
        location,
        evidence: `Row: ${quote(record.raw.trim())}`,
        fix: `Quote each cell that holds a line break or the separator, ${JSON.stringify(delimiter)}. If the separator or the header was mistaken, set delimiter or headerLine.`,
        options: ['delimiter', 'headerLine'],
      })
    }
    return { value: Object.fromEntries(columns.map((name, i) => [name, readCell(cells[i]!)])), location }
  })
}

function columnNames({ cells, line }: CsvRecord, file: string): string[] {
  const names = cells.map((cell) => cell.trim())
  while (names.at(-1) === '') names.pop()
  const repeated = names.find((name, i) => name !== '' && names.indexOf(name) !== i)
  if (repeated !== undefined) {
    throw new InputError('The header names a column twice.', {
      location: { file, line },
      evidence: `Column: ${quote(repeated)}`,
      fix: 'Rename one. If the file has no header, give the names: { columns: [...] }.',
      options: ['columns'],
    })
  }
  // As pandas names the index column that it wrote.
  return names.map((name, i) => name || `Unnamed: ${i}`)
}

import { InputError } from '../../core/errors.js'
import { transform, type Chunks } from '../../core/feed.js'
import { quote } from '../../core/quote.js'
import { isRecord, kindOf } from '../../core/values.js'
import { readColumn } from '../columns.js'
import type { Limits } from '../limits.js'
import { splitValues } from './json-splitter.js'
import { parseJsonAt } from './json-value.js'
import { readLines, unifyLineEnds } from './lines.js'

/** The rows of JSON Lines, of a JSON array, or of objects that follow one another. The content tells which. */
export function readJson(text: AsyncIterable<string>, head: string, file: string, limits: Limits): Chunks<unknown> {
  const start = head.trimStart()
  const firstLine = start.split(/[\r\n]/, 1)[0]!.trimEnd()
  const spansLines = start.startsWith('[') || (start.startsWith('{') && /([{[:]|[^}],)$/.test(firstLine))
  const rows = spansLines
    ? splitValues(unifyLineEnds(text), file, start.startsWith('['), limits)
    : readLines(text, file, limits)
  const fix = spansLines
    ? 'Mend or remove this row.'
    : 'Each line must be one whole JSON object. Mend or remove this one.'
  return transform(rows, ({ value, location }) => {
    // `cat` leaves the byte order mark of each file at the start of its first line.
    const json = value.charCodeAt(0) === 0xfeff ? value.slice(1) : value
    return { value: parseJsonAt(json, location, fix, limits.maxDepth), location }
  })
}

/** The rows that each object holds under a key, as in `{"version": 1, "data": [...]}`. */
export async function* rowsUnder(field: string, objects: Chunks<unknown>): Chunks<unknown> {
  let row = 0
  for await (const chunk of objects) {
    for (const { value, location } of chunk) {
      const rows = readColumn(isRecord(value) ? value : {}, field, location, 'Check the option field.')
      if (!Array.isArray(rows))
        throw new InputError(`The field ${quote(field)} holds ${kindOf(rows)}, not an array of rows.`, { location })
      if (rows.length > 0)
        yield rows.map((each: unknown) => ({ value: each, location: { file: location.file, row: row++ } }))
    }
  }
}

/** Says so where a whole file turns out to be one object around a list of objects, which probably are the rows. */
export async function* noteWrapper(objects: Chunks<unknown>, file: string, notes: Set<string>): Chunks<unknown> {
  let only: unknown
  let count = 0
  for await (const chunk of objects) {
    only = (count += chunk.length) === 1 ? chunk[0]!.value : undefined
    if (isByColumn(only)) {
      throw new InputError('This is a table stored column by column, as pandas writes JSON by default.', {
        location: { file },
        fix: "Write it with df.to_json(path, orient='records', lines=True).",
      })
    }
    yield chunk
  }
  if (
    isRecord(only) &&
    Object.entries(only).some(
      ([key, value]) => Array.isArray(value) && isRecord(value[0]) && !/^(messages|conversations)$/.test(key),
    )
  ) {
    notes.add(
      `${file} is one object, and was read as one row. If the rows are a list in it, name that: { field: 'data' }.`,
    )
  }
}

/** `{"text": {"0": "a", "1": "b"}, "label": {"0": 1, "1": 0}}` */
function isByColumn(value: unknown): boolean {
  const columns = isRecord(value) ? Object.values(value) : []
  const isIndexed = (column: unknown): boolean =>
    isRecord(column) && Object.keys(column).length > 1 && Object.keys(column).every((key) => /^\d+$/.test(key))
  return columns.length > 0 && columns.every(isIndexed)
}

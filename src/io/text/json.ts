import type { Chunks } from '../../core/entry.js'
import { isInputError } from '../../core/errors.js'
import { transform } from '../../core/feed.js'
import type { Limits } from '../limits.js'
import { BrokenLines } from './broken-lines.js'
import { splitValues } from './json-splitter.js'
import { parseJsonAt } from './json-value.js'
import { readLines, unifyLineEnds } from './lines.js'

/** The rows of JSON Lines, of a JSON array, or of objects that follow one another. The content tells which. */
export function readJson(
  text: AsyncIterable<string>,
  head: string,
  file: string,
  limits: Limits,
  broken?: BrokenLines,
): Chunks<unknown> {
  if (!spansLines(head)) return parseRows(readLines(text, file, limits), limits, { isLines: true, broken })
  const rows = splitValues(unifyLineEnds(text), file, head.trimStart().startsWith('['), limits)
  return parseRows(rows, limits, { isLines: false })
}

/** Whether a row of the JSON that starts like this may take several lines. */
export function spansLines(head: string): boolean {
  const start = head.trimStart()
  const [first = '', ...later] = start.split(/[\r\n]+/, 4)
  const goesOn = /([{[:]|[^}],)$/.test(first.trimEnd()) && !areRows(later.slice(0, -1))
  return start.startsWith('[') || (start.startsWith('{') && goesOn)
}

export function parseRows(
  rows: Chunks<string>,
  limits: Limits,
  { isLines, broken }: { isLines: boolean; broken?: BrokenLines },
): Chunks<unknown> {
  const fix = isLines ? 'Each line must be one whole JSON object. Mend or remove this one.' : 'Mend or remove this row.'
  return transform(rows, ({ value, location }) => {
    // `cat` leaves the byte order mark of each file at the start of its first line.
    const json = value.charCodeAt(0) === 0xfeff ? value.slice(1) : value
    try {
      const entry = { value: parseJsonAt(json, location, fix, limits.maxDepth), location }
      return broken?.count ? undefined : entry
    } catch (error) {
      if (!broken || !isInputError(error)) throw error
      broken.add(error)
      return undefined
    }
  })
}

/** A first line that is cut off after a comma or a colon also looks like the start of a longer object. */
function areRows(lines: string[]): boolean {
  return lines.length > 0 && lines.every((line) => /^\{.*\}\s*$/.test(line))
}

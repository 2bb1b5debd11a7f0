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
  const start = head.trimStart()
  const [first = '', ...later] = start.split(/[\r\n]+/, 4)
  const goesOn = /([{[:]|[^}],)$/.test(first.trimEnd()) && !areRows(later.slice(0, -1))
  const spansLines = start.startsWith('[') || (start.startsWith('{') && goesOn)
  const rows = spansLines
    ? splitValues(unifyLineEnds(text), file, start.startsWith('['), limits)
    : readLines(text, file, limits)
  const fix = spansLines
    ? 'Mend or remove this row.'
    : 'Each line must be one whole JSON object. Mend or remove this one.'
  return transform(rows, ({ value, location }) => {
    // `cat` leaves the byte order mark of each file at the start of its first line.
    const json = value.charCodeAt(0) === 0xfeff ? value.slice(1) : value
    try {
      const entry = { value: parseJsonAt(json, location, fix, limits.maxDepth), location }
      return broken?.count ? undefined : entry
    } catch (error) {
      if (!broken || spansLines || !isInputError(error)) throw error
      broken.add(error)
      return undefined
    }
  })
}

/** A first line that is cut off after a comma or a colon also looks like the start of a longer object. */
function areRows(lines: string[]): boolean {
  return lines.length > 0 && lines.every((line) => /^\{.*\}\s*$/.test(line))
}

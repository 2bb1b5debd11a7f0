import type { Place } from '../core/location.js'
import { eachPlace } from '../core/places.js'
import type { FaultList } from '../run/check.js'

export const FAULTS_FILE = 'faults.jsonl'

const VERSION = 1
const PIECE = 2 ** 14

/** The text of faults.jsonl, a piece at a time. It holds places and codes, and nothing of what the rows say. */
export function* formatFaults(checks: { check: string; lists?: FaultList[] }[]): Generator<string> {
  const listed = new Map<string, Map<number, number>>()
  let text = ''
  for (const { check, lists = [] } of checks) {
    for (const { code, severity, places } of lists) {
      const start = JSON.stringify({ version: VERSION, check, code, severity }).slice(0, -1)
      for (const stretch of places) {
        const key = [start, stretch.file, stretch.note].join('\0')
        const rows = listed.get(key) ?? new Map<number, number>()
        listed.set(key, rows)
        for (const place of eachPlace([stretch])) {
          if (isListedAgain(rows, place)) continue
          // Beside a file whose rows are numbered, `row` is the file's, and so the batch's row is not named.
          const { file, line, fileRow: row, note } = place
          const at = row === undefined ? place : { file, line, row, note }
          text += `${start},${JSON.stringify(at).slice(1)}\n`
          if (text.length < PIECE) continue
          yield text
          text = ''
        }
      }
    }
  }
  yield text
}

/** A check may find a row of a file twice, as on each side of a pair. `rows` has a bit for each, 16 to a number. */
function isListedAgain(rows: Map<number, number>, { file, line, row, batch, position }: Place): boolean {
  const index = row ?? line
  if (file === undefined || index === undefined || batch !== undefined || position !== undefined) return false
  const [word, bit] = [Math.floor(index / 16), 1 << (index % 16)]
  const bits = rows.get(word) ?? 0
  rows.set(word, bits | bit)
  return (bits & bit) !== 0
}

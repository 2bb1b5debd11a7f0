import { eachPlace } from '../core/places.js'
import type { FaultList } from '../run/check.js'

export const FAULTS_FILE = 'faults.jsonl'

const VERSION = 1
const LINES_AT_ONCE = 1000

/** The text of faults.jsonl, a piece at a time. It holds places and codes, and nothing of what the rows say. */
export function* formatFaults(checks: { check: string; lists?: FaultList[] }[]): Generator<string> {
  let lines: string[] = []
  for (const { check, lists = [] } of checks) {
    for (const { code, severity, places } of lists) {
      for (const { fileRow, ...place } of eachPlace(places)) {
        // Beside a file, `row` is the file's. The position then counts in a row that is not named.
        const at = fileRow === undefined ? place : { file: place.file, row: fileRow, note: place.note }
        if (lines.push(`${JSON.stringify({ version: VERSION, check, code, severity, ...at })}\n`) < LINES_AT_ONCE)
          continue
        yield lines.join('')
        lines = []
      }
    }
  }
  yield lines.join('')
}

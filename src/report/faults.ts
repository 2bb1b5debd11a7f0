import { eachPlace } from '../core/places.js'
import type { FaultList } from '../run/check.js'

export const FAULTS_FILE = 'faults.jsonl'

const VERSION = 1
const PIECE = 2 ** 14

/** The text of faults.jsonl, a piece at a time. It holds places and codes, and nothing of what the rows say. */
export function* formatFaults(checks: { check: string; lists?: FaultList[] }[]): Generator<string> {
  let text = ''
  for (const { check, lists = [] } of checks) {
    for (const { code, severity, places } of lists) {
      const start = JSON.stringify({ version: VERSION, check, code, severity }).slice(0, -1)
      for (const place of eachPlace(places)) {
        // Beside a file without lines, `row` is the file's, and so the batch's row is not named.
        const at = place.fileRow === undefined ? place : { file: place.file, row: place.fileRow, note: place.note }
        text += `${start},${JSON.stringify(at).slice(1)}\n`
        if (text.length < PIECE) continue
        yield text
        text = ''
      }
    }
  }
  yield text
}

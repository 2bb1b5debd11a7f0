import { statSync } from 'node:fs'
import { DATA, MB, measure, median, withScratchFolder, writeRows } from './support.js'

export const title = "Reading JSON Lines, against Python's json.loads loop"

const SOURCES = {
  'English paragraphs': `${DATA}/text/en`,
  'English web pages': `${DATA}/text/en/c4-sample.jsonl.gz`,
  'Korean sentences': `${DATA}/text/ko`,
}
const ROUNDS = 3

export function run() {
  return withScratchFolder(async (folder) => {
    const results = []
    for (const [text, source] of Object.entries(SOURCES)) {
      const file = `${folder}/rows.jsonl`
      const rows = await writeRows(file, source, 200 * MB)
      const rounds = Array.from({ length: ROUNDS }, () => [
        measure(process.execPath, ['bench/cases/read-rows.js', file]),
        measure('python3', ['bench/cases/read_rows.py', file]),
      ])
      if (rounds.flat().some((result) => result.rows !== rows)) throw new Error('A reader lost rows.')
      const [ours, python] = [0, 1].map(
        (side) => statSync(file).size / MB / median(rounds.map((round) => round[side].seconds)),
      )
      results.push({
        text,
        'ours, MB/s': Math.round(ours),
        'Python, MB/s': Math.round(python),
        ratio: (ours / python).toFixed(2),
      })
    }
    return results
  })
}

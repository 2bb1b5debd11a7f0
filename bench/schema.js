import { rmSync } from 'node:fs'
import { DATA, MB, measureInVitest, withScratchFolder, writeRows } from './support.js'

export const title = 'Peak memory of a schema check, on 100 MB and on 1 GB'

export function run() {
  return withScratchFolder(async (folder) => {
    const results = []
    for (const name of ['rows.jsonl', 'rows.json']) {
      const peaks = []
      for (const size of [100 * MB, 1000 * MB]) {
        const FILE = `${folder}/${name}`
        const written = await writeRows(FILE, `${DATA}/text/en`, size)
        const { rows, seconds, peak } = measureInVitest('schema', { FILE })
        if (rows !== written) throw new Error('The check lost rows.')
        rmSync(FILE)
        peaks.push(peak)
        results.push({
          file: name,
          MB: size / MB,
          rows,
          seconds: seconds.toFixed(1),
          'peak MB': Math.round(peak / MB),
          ratio: (peak / peaks[0]).toFixed(2),
        })
      }
    }
    return results
  })
}

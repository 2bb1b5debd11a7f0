import { MB, measure } from './support.js'

export const title = 'Time and peak memory of toHaveNoDuplicates, on ten times the streamed rows'

const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'bench/cases/vitest.config.js', 'duplicates.run']

export function run() {
  const results = [1e6, 1e7].map((rows) => ({ rows, ...measure(process.execPath, VITEST, { ROWS: String(rows) }) }))
  return results.map(({ rows, found, seconds, peak }) => ({
    rows,
    found,
    seconds: seconds.toFixed(1),
    'times the first': (seconds / results[0].seconds).toFixed(1),
    'peak MB': Math.round(peak / MB),
  }))
}

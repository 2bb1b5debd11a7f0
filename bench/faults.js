import { spawnSync } from 'node:child_process'
import { appendFileSync, createReadStream } from 'node:fs'
import { createInterface } from 'node:readline'
import { seededRandom } from '../dist/src/core/random.js'
import { MB, withScratchFolder } from './support.js'

export const title = 'Listing a million faulty rows among two million'

const ROWS = 2_000_000

/** Exactly `faulty` rows are empty, at random places. Returns, by line, whether it is one. */
function writeRows(file, faulty) {
  const [random, isEmpty] = [seededRandom(1), new Uint8Array(ROWS + 1)]
  let lines = ''
  for (let line = 1, left = faulty; line <= ROWS; line++) {
    isEmpty[line] = Number(random() * (ROWS - line + 1) < left)
    left -= isEmpty[line]
    lines += `${JSON.stringify({ id: line, text: isEmpty[line] ? '' : `This is the text of row ${line}.` })}\n`
    if (line % 10_000 > 0) continue
    appendFileSync(file, lines)
    lines = ''
  }
  return isEmpty
}

/** Both processes count: the test's finds the faults, and Vitest's own writes them. */
function runVitest(FILE, REPORT) {
  const start = performance.now()
  const { stdout } = spawnSync(
    process.execPath,
    [
      '--import=./bench/cases/say-peak.js',
      'node_modules/vitest/vitest.mjs',
      'run',
      '--config=bench/cases/vitest.config.js',
      'faults.run',
    ],
    { encoding: 'utf8', env: { ...process.env, FILE, REPORT } },
  )
  const [ofTest, ofVitest] = ['RESULT', 'PEAK'].map((label) =>
    Number(new RegExp(`^${label} (.*)$`, 'm').exec(stdout)[1]),
  )
  return { seconds: (performance.now() - start) / 1000, ofTest, ofVitest }
}

async function countListed(file, isEmpty) {
  const [times, counts] = [new Uint8Array(ROWS + 1), { lines: 0, 'rows listed wrongly': 0 }]
  for await (const line of createInterface({ input: createReadStream(file) })) {
    times[JSON.parse(line).line]++
    counts.lines++
  }
  counts['rows listed wrongly'] = times.filter((count, line) => count !== isEmpty[line]).length
  return counts
}

export function run() {
  return withScratchFolder(async (folder) => {
    const runs = []
    for (const faulty of [0, ROWS / 2]) {
      const isEmpty = writeRows(`${folder}/${faulty}.jsonl`, faulty)
      const { seconds, ofTest, ofVitest } = runVitest(`${folder}/${faulty}.jsonl`, `${folder}/report`)
      runs.push({ faulty, ...(await countListed(`${folder}/report/faults.jsonl`, isEmpty)), seconds, ofTest, ofVitest })
    }
    return runs.map(({ seconds, ofTest, ofVitest, ...counts }) => ({
      ...counts,
      seconds: seconds.toFixed(1),
      'test MB': Math.round(ofTest / MB),
      'Vitest MB': Math.round(ofVitest / MB),
      ratio: ((ofTest + ofVitest) / (runs[0].ofTest + runs[0].ofVitest)).toFixed(2),
    }))
  })
}

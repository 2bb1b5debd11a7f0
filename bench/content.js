import { appendFileSync, statSync } from 'node:fs'
import { dataset } from 'vitest-llm-data'
import { DATA, MB, measureInVitest, median, withScratchFolder } from './support.js'

export const title = 'describeDataset on 100 MB, with its check of content and without'

const numbered = (row, copy) => ({ ...row, text: `${row.text} (${copy})` })
const SETS = {
  'web pages': { source: 'text/en/c4-sample.jsonl.gz' },
  'paragraphs of a book': { source: 'text/en/moby-dick.jsonl.gz' },
  'Korean sentences': { source: 'text/ko/news.jsonl.gz' },
  chats: {
    source: 'chat/tulu3-sft-sample.jsonl',
    vary: ({ messages: [first, ...rest], ...row }, copy) => ({
      ...row,
      messages: [{ ...first, content: `${first.content} (${copy})` }, ...rest],
    }),
  },
}

export function run() {
  return withScratchFolder(async (folder) => {
    const results = []
    for (const [data, { source, vary = numbered }] of Object.entries(SETS)) {
      const rows = new Map()
      for await (const row of dataset(`${DATA}/${source}`)) rows.set(JSON.stringify(row), row)
      const FILE = `${folder}/${results.length}.jsonl`
      for (let copy = 0; copy === 0 || statSync(FILE).size < 100 * MB; copy++)
        appendFileSync(FILE, [...rows.values()].map((row) => `${JSON.stringify(vary(row, copy))}\n`).join(''))
      const { on, off } = measureInVitest('content', { FILE })
      results.push({
        data,
        'seconds without': median(off).toFixed(2),
        'seconds with': median(on).toFixed(2),
        ratio: (median(on) / median(off)).toFixed(2),
      })
    }
    return results
  })
}

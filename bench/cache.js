import { mkdirSync, utimesSync } from 'node:fs'
import { writeNumbered } from './rows.js'
import { DATA, measureInVitest, median, withScratchFolder } from './support.js'

export const title = 'The chat preset on 20 files: cold, and again after one has changed'

const [FILES, ROUNDS] = [20, Number(process.env.ROUNDS ?? 3)]

export function run() {
  return withScratchFolder((folder) =>
    [1500, 5000].map((rows) => {
      mkdirSync(`${folder}/${rows}`)
      function write(index, first) {
        writeNumbered(`${folder}/${rows}/chat-${index}.jsonl`, 'chat', rows, first)
        utimesSync(`${folder}/${rows}/chat-${index}.jsonl`, 1000, 1000)
      }
      const rounds = Array.from({ length: ROUNDS }, (_, round) => {
        const env = { PRESET: 'describeChatData', FILE: `${folder}/${rows}/*`, TOKENIZER: `${DATA}/tokenizers/smollm2` }
        const seconds = () =>
          measureInVitest('presets', { ...env, VITEST_LLM_DATA_CACHE: `${folder}/cache-${rows}-${round}` }).checking
        for (let index = 0; index < FILES; index++) write(index, 1e6 + index * rows)
        const [cold, unchanged] = [seconds(), seconds()]
        // Other numbers of as many digits, so that its size and its time stay.
        write(7, 2e6)
        return { cold, unchanged, changed: seconds() }
      })
      const [cold, changed, unchanged] = ['cold', 'changed', 'unchanged'].map((run) =>
        median(rounds.map((each) => each[run])),
      )
      return {
        rows: FILES * rows,
        cold: cold.toFixed(2),
        'one changed': changed.toFixed(2),
        share: (changed / cold).toFixed(2),
        unchanged: unchanged.toFixed(2),
      }
    }),
  )
}

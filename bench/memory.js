import { appendFileSync } from 'node:fs'
import { corpus } from 'vitest-llm-data'
import { DATA, MB, measure, withScratchFolder } from './support.js'

export const title = 'Peak memory of measureTokenizer, on ten times the text'

export async function run() {
  let lines = ''
  for await (const text of corpus(`${DATA}/text/en`)) lines += `${JSON.stringify({ text })}\n`
  return withScratchFolder((folder) => {
    appendFileSync(`${folder}/1.jsonl`, lines)
    for (let copy = 0; copy < 10; copy++) appendFileSync(`${folder}/10.jsonl`, lines)
    return ['smollm2', 'bert-base-cased'].map((tokenizer) => {
      const [small, large] = [1, 10].map((copies) =>
        measure(process.execPath, [
          'bench/cases/measure-file.js',
          `${DATA}/tokenizers/${tokenizer}`,
          `${folder}/${copies}.jsonl`,
        ]),
      )
      const show = ({ peak, utf8Bytes }) => `${Math.round(peak / MB)} MB on ${Math.round(utf8Bytes / MB)} MB`
      return { tokenizer, small: show(small), large: show(large), ratio: (large.peak / small.peak).toFixed(2) }
    })
  })
}

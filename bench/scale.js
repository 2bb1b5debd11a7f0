import { readFileSync, writeFileSync } from 'node:fs'
import { DATA, MB, measure, median, withScratchFolder, writeRows } from './support.js'

export const title = 'The fast engine from one sentence to a gigabyte, with smollm2'

const TOKENIZER = `${DATA}/tokenizers/smollm2`

export function run() {
  const sentence = Array.from({ length: 9 }, () =>
    ['auto', 'reference'].map((engine) => measure(process.execPath, ['bench/cases/sentence.js', TOKENIZER, engine])),
  )
  const rows = ['auto', 'reference'].map((engine, i) => {
    const [load, check] = ['load', 'check'].map((part) => median(sentence.map((round) => round[i][part])).toFixed(0))
    return { text: `one sentence, engine: '${engine}'`, time: `${load} ms to load, ${check} ms to check` }
  })
  return withScratchFolder(async (folder) => {
    const time = (text, file) => {
      const { utf8Bytes, seconds, peak } = measure(process.execPath, ['bench/cases/measure-file.js', TOKENIZER, file])
      const rate = (utf8Bytes / 2 ** 20 / seconds).toFixed(1)
      rows.push({
        text: `${Math.round(utf8Bytes / MB)} MB ${text}`,
        time: `${seconds.toFixed(2)} s`,
        'MiB/s': rate,
        'peak MB': Math.round(peak / MB),
      })
    }
    for (const size of [135, 1400]) {
      await writeRows(`${folder}/rows.jsonl`, [`${DATA}/text/en`, `${DATA}/text/ko`], size * MB)
      time('of English and Korean', `${folder}/rows.jsonl`)
    }
    await writeRows(`${folder}/rows.jsonl`, `${DATA}/text/en`, MB)
    const letters = readFileSync(`${folder}/rows.jsonl`, 'utf8').replace(/[^a-z]/g, '')
    for (const size of [1, 4]) {
      writeFileSync(`${folder}/word.txt`, letters.slice(0, size * MB))
      time('without a space', `${folder}/word.txt`)
    }
    return rows
  })
}

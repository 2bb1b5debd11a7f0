import { appendFileSync, readFileSync } from 'node:fs'
import { DATA, MB, measure, measureInVitest, withScratchFolder } from './support.js'

export const title = "Rendering, tokenizing and checking masks, against Python's apply_chat_template alone"

const ROWS = 100_000
const TOKENIZER = `${DATA}/tokenizers/smollm2`

export function run() {
  const sample = readFileSync(`${DATA}/chat/tulu3-sft-sample.jsonl`, 'utf8').trimEnd().split('\n')
  return withScratchFolder((folder) => {
    const FILE = `${folder}/chat.jsonl`
    for (let rows = 0; rows < ROWS; rows += sample.length) appendFileSync(FILE, `${sample.join('\n')}\n`)
    const ours = measureInVitest('chat', { FILE, TOKENIZER })
    const python = measure('.venv/bin/python', ['bench/cases/apply_chat_template.py', TOKENIZER, FILE])
    return Object.entries({ ours, python }).map(([side, { rows, tokens, seconds, peak }]) => ({
      side,
      rows,
      tokens,
      seconds: seconds.toFixed(1),
      ratio: (seconds / python.seconds).toFixed(2),
      'peak MB': peak && Math.round(peak / MB),
    }))
  })
}

import { copyFileSync } from 'node:fs'
import { DATA, MB, measure, measureInVitest, median, withScratchFolder, writeRows } from './support.js'

export const title = "The rate reported for a DataLoader, against a plain Python loop's"

const BATCHES = { tensors: 6000, tokenizing: 600, workers: 600 }
const ROUNDS = 5

export function run() {
  return withScratchFolder(async (folder) => {
    copyFileSync(`${DATA}/tokenizers/smollm2/tokenizer.json`, `${folder}/tokenizer.json`)
    await writeRows(`${folder}/rows.jsonl`, `${DATA}/text/en`, MB)
    return Object.entries(BATCHES).map(([kind, batches]) => {
      const rounds = Array.from({ length: ROUNDS }, () => [
        measureInVitest('loader', { KIND: kind, FOLDER: folder, BATCHES: String(batches) }),
        measure('.venv/bin/python', ['bench/cases/loaders.py', kind, folder, String(batches)]),
      ])
      if (rounds.some(([ours, loop]) => ours.tokens !== loop.tokens)) throw new Error('The token counts differ.')
      const [ours, loop] = [0, 1].map((side) => median(rounds.map((round) => round[side].tokensPerSecond)))
      return {
        kind,
        'ours, tokens/s': Math.round(ours),
        'loop, tokens/s': Math.round(loop),
        ratio: (ours / loop).toFixed(2),
      }
    })
  })
}

import { statSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { writeNumbered } from './rows.js'
import { DATA, MB, measureInVitest, median, withScratchFolder } from './support.js'

export const title = 'A preset on one file of 200 MB, by the number of threads'

const ROUNDS = Number(process.env.ROUNDS ?? 3)
const PRESETS = { describeChatData: ['chat', 110_000], describePretraining: ['documents', 82_000] }

export function run() {
  const counts = [...new Set([1, 2, availableParallelism()])]
  return withScratchFolder((folder) =>
    Object.entries(PRESETS).flatMap(([PRESET, [kind, count]]) => {
      const env = { PRESET, FILE: `${folder}/rows.jsonl`, TOKENIZER: `${DATA}/tokenizers/smollm2` }
      writeNumbered(env.FILE, kind, count)
      const rounds = Array.from({ length: ROUNDS }, () =>
        counts.map((WORKERS) => measureInVitest('presets', { ...env, WORKERS })),
      )
      const of = (i, figure) => median(rounds.map((round) => round[i][figure]))
      return counts.map((threads, i) => ({
        preset: PRESET,
        MB: Math.round(statSync(env.FILE).size / MB),
        threads,
        seconds: of(i, 'checking').toFixed(1),
        'times one': (of(0, 'checking') / of(i, 'checking')).toFixed(2),
        "main thread's share": `${(100 * of(i, 'main')).toFixed(1)}%`,
        'peak MB': Math.round(of(i, 'peak') / MB),
      }))
    }),
  )
}

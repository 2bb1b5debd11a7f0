import { statSync } from 'node:fs'
import { writeNumbered } from './rows.js'
import { DATA, MB, measure, measureInVitest, median, withScratchFolder } from './support.js'

export const title = 'Each preset whole, from start to exit, against the nearest job in Python on every core'

const [COUNT, ROUNDS] = [30_000, Number(process.env.ROUNDS ?? 3)]
const TOKENIZER = `${DATA}/tokenizers/smollm2`
/** For each preset: its rows, and Python's job. */
const PRESETS = {
  describeChatData: ['chat', 'chat'],
  describePreferenceData: ['preference', 'preference'],
  describePromptSet: ['prompts', 'prompts'],
  describeRetrievalQa: ['questions', 'questions'],
  describePretraining: ['documents', 'round_trip'],
  describeTokenizerRelease: ['documents', 'round_trip'],
  describeDataset: ['documents', 'hash'],
  describeTriplets: ['triplets', 'hash'],
}

function timed(work) {
  const start = performance.now()
  return { ...work(), seconds: (performance.now() - start) / 1000 }
}

export function run() {
  const asked = process.env.PRESETS?.split(',') ?? Object.keys(PRESETS)
  return withScratchFolder((folder) =>
    asked.map((PRESET) => {
      const [FILE, [kind, job]] = [`${folder}/rows.jsonl`, PRESETS[PRESET]]
      writeNumbered(FILE, kind, COUNT)
      const rounds = Array.from({ length: ROUNDS }, (_, round) => {
        const env = { PRESET, FILE, TOKENIZER, VITEST_LLM_DATA_CACHE: `${folder}/${PRESET}-${round}` }
        const python = timed(() => measure('.venv/bin/python', ['bench/cases/python_presets.py', job, FILE, TOKENIZER]))
        const [ours, again] = [0, 1].map(() => timed(() => measureInVitest('presets', env)))
        if (!ours.counts.includes(COUNT) || python.rows !== COUNT) throw new Error(`${PRESET} did not read every row.`)
        return { python, ours, again }
      })
      const [python, ours, again] = ['python', 'ours', 'again'].map((side) =>
        median(rounds.map((each) => each[side].seconds)),
      )
      return {
        preset: PRESET,
        MB: Math.round(statSync(FILE).size / MB),
        Python: python.toFixed(1),
        ours: ours.toFixed(1),
        'times as fast': (python / ours).toFixed(2),
        unchanged: again.toFixed(1),
        'peak MB': Math.round(rounds[0].ours.peak / MB),
      }
    }),
  )
}

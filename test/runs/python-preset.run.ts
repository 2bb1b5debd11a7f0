import { loadTokenizer, pythonLoader } from 'vitest-llm-data'
import { describePretraining } from 'vitest-llm-data/presets'
import { PYTHON, SAMPLE } from '../support/paths.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const env = { EOS: String(tokenizer.special.eos) }

describePretraining({
  tokenizer,
  loader: pythonLoader(`${process.env.FOLDER}/data.py:make`, { python: PYTHON, env }),
  checks: { throughput: { tokensPerSecond: 1 } },
})

import { readFileSync, writeFileSync } from 'node:fs'
import files from 'node:fs/promises'
import { syncBuiltinESMExports } from 'node:module'
import { afterAll } from 'vitest'
import * as llm from 'vitest-llm-data'
import * as presets from 'vitest-llm-data/presets'
import { partsOf } from '../../dist/src/tokenizers/tokenizer.js'
import { DATA } from '../support.js'

const { FOLDER, PRESET } = process.env
const counts = { reads: 0, encodings: 0 }

const { open } = files
files.open = (path, ...rest) => {
  if (String(path).startsWith(FOLDER)) counts.reads++
  return open(path, ...rest)
}
syncBuiltinESMExports()

// The reference engine, through which every text passes in this process.
const tokenizer = await llm.loadTokenizer(`${DATA}/tokenizers/smollm2`, { engine: 'reference' })
const { engine } = partsOf(tokenizer)
for (const method of ['encode', 'locate']) {
  const original = engine[method].bind(engine)
  engine[method] = (texts, ...rest) => {
    counts.encodings += texts.filter((text) => text.includes('Zymurgist')).length
    return original(texts, ...rest)
  }
}

const STARTS = `${FOLDER}/starts.txt`
writeFileSync(STARTS, '')
writeFileSync(
  `${FOLDER}/loader.py`,
  `def make():
    open(${JSON.stringify(STARTS)}, "a").write("x")
    for i in range(100):
        ids = [100 + i, *range(300, 330), 2]
        yield {"input_ids": [ids], "labels": [ids], "attention_mask": [[1] * len(ids)]}
`,
)

const text = llm.corpus(`${FOLDER}/text.jsonl`)
const data = llm.dataset(`${FOLDER}/text.jsonl`)
const format = llm.chatTemplate({ maxLength: 1024 })
// Only the counts matter here, so no verdict may end the run.
const common = {
  print: false,
  warn: ['too-slow', 'not-first', 'not-lossless', 'round-trip', 'near-duplicate', 'duplicate'],
}
const contract = { ...common, data, tokenizer, heldOut: ['Some held-out words, which are in no row of the data.'] }
const size = { rows: [1, Infinity] }
const release = { ...common, tokenizer, on: text, previous: `${DATA}/tokenizers/smollm2` }

const CASES = {
  dataset: () => presets.describeDataset({ ...contract, checks: { size } }),
  'dataset, with similarity': () =>
    presets.describeDataset({ ...contract, checks: { size, duplicates: { similarity: 0.8 } } }),
  chat: () =>
    presets.describeChatData({ ...common, data: llm.conversations(`${FOLDER}/chat.jsonl`), tokenizer, format }),
  preference: () =>
    presets.describePreferenceData({
      ...common,
      data: llm.preferencePairs(`${FOLDER}/pairs.jsonl`),
      tokenizer,
      format,
    }),
  'retrieval QA': () =>
    presets.describeRetrievalQa({
      ...common,
      data: llm.questions(`${FOLDER}/qa.jsonl`),
      tokenizer,
      format: llm.retrievalQa({ task: 'nq', maxLength: 1024 }),
      checks: { recall: { above: 0.5 } },
    }),
  'pre-training, corpus': () =>
    presets.describePretraining({
      ...common,
      tokenizer,
      corpus: text,
      checks: { fertility: { below: 9 }, charactersPerToken: { within: [1, 9] } },
    }),
  'pre-training, Python loader': () =>
    presets.describePretraining({ ...common, tokenizer, loader: llm.pythonLoader(`${FOLDER}/loader.py:make`) }),
  'tokenizer release': () => presets.describeTokenizerRelease(release),
  'tokenizer release, with a rival': () =>
    presets.describeTokenizerRelease({ ...release, against: { gpt2: `${DATA}/tokenizers/gpt2` } }),
}
CASES[PRESET]()

afterAll(() => {
  counts.reads += readFileSync(STARTS).length
  process.stdout.write(`\nRESULT ${JSON.stringify(counts)}\n`)
})

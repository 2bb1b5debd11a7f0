import { test } from 'vitest'
import { corpus, loadTokenizer, pack, predictions } from 'vitest-llm-data'
import { preview } from 'vitest-llm-data/presets'
import { DATA } from '../support.js'

const text = corpus([`${DATA}/text/en/*`, `${DATA}/text/ko/*`])
const tokenizer = await loadTokenizer(`${DATA}/tokenizers/gpt2`, { eos: '<|endoftext|>' })

test('batches', () => preview(pack(text, { tokenizer, sequenceLength: 2048, batchSize: 8 }).take(250), { tokenizer }))

test('predictions', async () => {
  const texts = []
  for await (const document of corpus(`${DATA}/text/en/moby-dick.jsonl.gz`)) texts.push(document)
  const book = texts.join('\n')
  const passage = (i, length) => book.slice(i * 200, i * 200 + length)
  const rows = Array.from({ length: 5000 }, (_, i) => ({
    input: passage(i, 1000),
    target: passage(i + 5, 500),
    prediction: passage(i + 8, 500),
    explanation: passage(i + 11, 300),
    score: (i * 0.618) % 1,
  }))
  await preview(predictions(rows))
  process.stdout.write('\nRESULT {}\n')
})

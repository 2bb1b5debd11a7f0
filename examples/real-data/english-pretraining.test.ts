// Needs the real tokenizers and text in ../shared/data.
import { existsSync } from 'node:fs'
import { test } from 'vitest'
import { corpus, loadTokenizer, pack } from 'vitest-llm-data'
import { describePretraining } from 'vitest-llm-data/presets'

const data = '../shared/data'

if (existsSync(data)) {
  // This copy was saved after chat tuning, and names <|im_end|> as its EOS. Pre-training used <|endoftext|>.
  const tokenizer = await loadTokenizer(`${data}/tokenizers/smollm2`, { eos: '<|endoftext|>' })
  const text = corpus(`${data}/text/en`)

  describePretraining({
    name: 'smollm2 on English',
    tokenizer,
    corpus: text,
    loader: pack(text, { tokenizer, sequenceLength: 1024, batchSize: 8 }),
    checks: { charactersPerToken: { within: [4, 5] }, shape: { shape: [8, 1024] } },
  })
} else {
  test.skip(`smollm2 on English needs ${data}`)
}

// Run by matchers/pretraining.test.ts, once for each CASE.
import { setTimeout as sleep } from 'node:timers/promises'
import { corpus, loadTokenizer, pack } from 'vitest-llm-data'
import { describePretraining } from 'vitest-llm-data/presets'
import { editedTokenizer, SAMPLE } from '../support/index.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const text = corpus(`${SAMPLE}/*.jsonl`)

const cases = {
  sound: () =>
    describePretraining({
      tokenizer,
      corpus: text,
      loader: pack(text, { tokenizer, sequenceLength: 32 }),
      strict: true,
      checks: { fertility: { below: 2 }, charactersPerToken: { within: [3, 4] }, throughput: { tokensPerSecond: 1 } },
    }),
  faulty: () =>
    describePretraining({
      tokenizer: `${SAMPLE}/uncased`,
      corpus: text,
      async *loader() {
        for (;;) yield await sleep(5, { input_ids: [[7, 999, 0, 0], [7]], labels: [[999, 0, 0, 0], [7]] })
      },
      batches: 3,
      checks: { determinism: false, eos: { eosId: 2 } },
    }),
  whitespace: () =>
    describePretraining({
      tokenizer: editedTokenizer((file) => (file.pre_tokenizer.add_prefix_space = true)),
      corpus: corpus(function* () {
        for (;;) yield* [{ text: ' \n' }, { text: 'the ferry' }]
      }),
      take: 1000,
    }),
}
cases[process.env.CASE!]()

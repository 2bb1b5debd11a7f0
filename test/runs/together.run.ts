// Run by matchers/together.test.ts. It says on stderr how often each source was started, and what was visited.
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, afterEach, describe } from 'vitest'
import * as llm from 'vitest-llm-data'
import * as presets from 'vitest-llm-data/presets'
import { collect, SAMPLE } from '../support/index.ts'

const counts = {}
const count = (name) => (counts[name] = (counts[name] ?? 0) + 1)
afterAll(() => process.stderr.write(`\nCOUNTS ${JSON.stringify(counts)}\n`))

const counted = (name, items) =>
  function* () {
    count(name)
    yield* items
  }
const ruleOf = (name, visit) => llm.defineCheck({ name, faults: { odd: { cause: 'It is.', fix: 'Mend it.' } }, visit })
const tokenizer = await llm.loadTokenizer(`${SAMPLE}/tokenizer`, {
  chatTemplate: `${SAMPLE}/chat/template.jinja`,
  addTokens: ['<|turn|>', '<|end|>'],
  eos: '<|end|>',
})
const chats = await collect(llm.conversations(`${SAMPLE}/chat/conversations.jsonl`))
const pairs = [
  {
    prompt: [chats[0].messages.at(-2)],
    chosen: [chats[0].messages.at(-1)],
    rejected: [{ role: 'assistant', content: 'No.' }],
  },
]
const texts = await collect(llm.dataset(`${SAMPLE}/en.jsonl`))
const batches = await collect(llm.pack(llm.corpus(texts), { tokenizer, sequenceLength: 32 }))
const format = llm.chatTemplate({ maxLength: 1024 })

presets.describeChatData({
  name: 'chat',
  data: counted('chat', chats),
  tokenizer,
  format,
  also: [ruleOf('takes every message', ({ messages }) => count('taken') && messages.splice(0))],
})
presets.describePreferenceData({ name: 'pairs', data: counted('pairs', pairs), tokenizer, format })
presets.describePretraining({
  name: 'pretraining',
  tokenizer,
  corpus: llm.corpus(counted('corpus', texts)),
  loader: counted('loader', batches),
  checks: { fertility: { below: 9 }, throughput: false },
})

const rows = (name) => counted(name, texts.slice(0, 2))
presets.describeDataset({
  name: 'stuck',
  data: rows('stuck'),
  timeout: 1500,
  also: [ruleOf('never ends', () => new Promise(() => {})), ruleOf('comes after', () => {})],
})
presets.describeDataset({
  name: 'slow',
  data: rows('slow'),
  timeout: 1500,
  // Together they take longer than the timeout.
  also: [1, 2, 3, 4, 5].map((n) => ruleOf(`waits ${n}`, () => sleep(200))),
})
presets.describeDataset({
  name: 'broken',
  data: function* () {
    yield texts[0]
    throw new Error('The disk is gone.')
  },
  checks: { text: false },
  also: [ruleOf('reads too', () => {})],
})
presets.describeDataset({
  name: 'throwing',
  data: rows('throwing'),
  warn: ['odd'],
  also: [ruleOf('throws', (row) => row.no.such), ruleOf('warns', (_, flag) => flag('odd'))],
})
presets.describeDataset({
  name: 'blocking',
  data: texts.slice(0, 1),
  timeout: 1500,
  checks: { text: false, duplicates: false },
  also: [ruleOf('never yields', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1600))],
})
presets.describePretraining({
  name: 'unclosed',
  tokenizer,
  batches: 2,
  checks: { throughput: false, repeats: false, eos: false },
  loader: async function* () {
    try {
      for (;;) yield { nope: 'x' }
    } finally {
      await new Promise(() => {})
    }
  },
})
describe('hooks', () => {
  let isOpen = true
  afterEach(() => (isOpen = false))
  presets.describeDataset({
    name: 'closing',
    data: texts,
    heldOut: async function* () {
      await sleep(100)
      if (isOpen) yield 'A sentence that no row of the data holds.'
    },
  })
})
presets.describeTokenizerRelease({
  name: 'release',
  tokenizer,
  against: { same: tokenizer },
  on: llm.corpus(texts),
  timeout: 20_000,
  checks: { vocabulary: false, template: false },
})
describe('retried', { retry: 1 }, () => {
  presets.describePretraining({
    name: 'mended',
    tokenizer: {
      encode: (text) => Array.from(Buffer.from(text), (byte) => byte % 128),
      decode: (ids) => String.fromCodePoint(...ids),
    },
    corpus: llm.corpus(function* () {
      yield count('mended') === 1 ? 'Café' : 'Cafe'
    }),
    checks: { unknownTokens: false, determinism: false },
  })
  presets.describeDataset({
    name: 'flaky',
    data: rows('flaky'),
    also: [ruleOf('fails once', (_, flag) => counts.flaky === 1 && flag('odd'))],
  })
})

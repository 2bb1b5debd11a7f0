// Corners of the reference engine, where the fast engine must agree with it or stand back.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
import { EngineError } from '../../dist/src/tokenizers/engines/engine.js'
import { createKernel } from '../../dist/src/tokenizers/engines/fast/kernel.js'
import { Pool } from '../../dist/src/tokenizers/engines/fast/pool.js'
import { partsOf } from '../../src/tokenizers/tokenizer.ts'
import { failure, fileWith, jsonLines, SAMPLE } from '../support/index.ts'

const replace = (String, content) => ({ type: 'Replace', pattern: { String }, content })
const FLAGS = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: false }

/** Like Llama 2, with merges that build each word from left to right. */
function tokenizerWith({ words = [] as string[], added = [] as object[], ...parts }) {
  const merges = words.flatMap((word) => Array.from(word.slice(1), (last, i) => [word.slice(0, i + 1), last]))
  const tokens = new Set(['▁', 'a', '<0x0A>', ...merges.flat(), ...words])
  return fileWith('tokenizer.json', {
    added_tokens: added.map((token) => ({ ...FLAGS, id: 2, ...token })),
    normalizer: { type: 'Sequence', normalizers: [{ type: 'Prepend', prepend: '▁' }, replace(' ', '▁')] },
    decoder: { type: 'Sequence', decoders: [replace('▁', ' '), { type: 'ByteFallback' }, { type: 'Fuse' }] },
    model: {
      type: 'BPE',
      byte_fallback: true,
      vocab: Object.fromEntries([...tokens].map((token, id) => [token, id])),
      merges: merges.map((pair) => pair.join(' ')),
    },
    ...parts,
  })
}

const TEXT = { Sequence: { id: 'A', type_id: 0 } }
const template = (...single) => ({ type: 'TemplateProcessing', single, pair: [TEXT], special_tokens: {} })
const engineOf = async (source) => partsOf((await loadTokenizer(source)) as never).engine

test.each<[string, object, string]>([
  ['a merge that starts like the header of merges.txt', { words: ['#versions'] }, 'a #versions'],
  ['a token that the decoder reads as a signed byte', { words: ['<0x+A>'] }, 'a<0x+A>'],
  ['an added one', { added: [{ content: '<0x+A>' }] }, 'a<0x+A>'],
  ['a byte token that is added and normalised', { added: [{ content: '<0x0A>', normalized: true }] }, 'a\na'],
  ['a template that repeats the text', { post_processor: template(TEXT, TEXT) }, 'a'],
  ['one that drops it, in a sequence', { post_processor: { type: 'Sequence', processors: [template()] } }, 'a'],
])('%s', async (_, parts, text) => {
  const engine = await engineOf(tokenizerWith(parts))
  const outcome = ({ changed }, ids) => [Array.from(ids), changed.get(0)]
  const truth = await engine.encode([text], { roundTrip: true })
  const ours = await engine.fast?.encode([text], async (job) => createKernel(engine.fast!.shared)(job))
  expect([outcome(truth, truth.ids[0]), 'stands back']).toContainEqual(
    ours?.refused.length === 0 ? outcome(ours, ours.idsOf(0)) : 'stands back',
  )
})

test('without those, the fast engine takes this tokenizer', async () => {
  const parts = { words: ['#version'], added: [{ content: '<0x0A>' }], post_processor: template(TEXT) }
  expect((await engineOf(tokenizerWith(parts))).fast).toBeDefined()
})

test('a crash on a document that was handed over names it, and none that was in flight with it', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { workers: 0 })
  const { engine } = partsOf(tokenizer as never)
  const encode = engine.encode.bind(engine)
  let crashes = 0
  vi.spyOn(engine, 'encode').mockImplementation(async (texts, request) => {
    const before = crashes
    const isFatal = texts.some((text) => text.startsWith('fatal'))
    await sleep(isFatal ? 100 : 200)
    if (isFatal) crashes++
    if (crashes > before) throw new EngineError('The tokenizer engine crashed.')
    return encode(texts, request)
  })
  // Each row is a group, and is handed over for its unassigned code point.
  const rows = ['sound', 'sound', 'fatal'].map((word) => ({ text: `${word}${'\u0378 ferry'.repeat(19_000)}` }))
  const file = fileWith('rows.jsonl', jsonLines(rows))
  expect(await failure(measureTokenizer(tokenizer, corpus(file)))).toContain('rows.jsonl:3')
})

test('a thread that ends without an error fails its jobs', async () => {
  const pool = new Pool((await engineOf(`${SAMPLE}/tokenizer`)).fast!.shared, 1)
  const job = failure(pool.run({ text: 'a', lengths: [1] }, 1))
  await pool['threads'][0].worker.terminate()
  expect(await Promise.race([job, sleep(2000, 'hung', { ref: false })])).toContain('A thread of the fast engine ended')
})

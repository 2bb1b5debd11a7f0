// Random added tokens, with every flag, on small random tokenizers. AGREEMENT=full tries 15 times as many.
import { Tokenizer } from 'tokenizers'
import { expect, test } from 'vitest'
import { createVocabulary } from '../../dist/src/tokenizers/engines/engine.js'
import { createFastEngine, prepareFastEngine } from '../../dist/src/tokenizers/engines/fast/engine.js'
import { createKernel } from '../../dist/src/tokenizers/engines/fast/kernel.js'
import { seededRandom } from '../../src/core/random.ts'
import { BYTE_CHARACTERS } from '../../src/tokenizers/spelling.ts'

const ROUNDS = process.env.AGREEMENT === 'full' ? 300 : 20
const random = seededRandom(3)
const below = (limit) => Math.floor(random() * limit)
const pick = (list) => list[below(list.length)]
const some = (length, make) => Array.from({ length }, make)
const CHARACTERS = Array.from("abab  \née\u0301▁1<Ġ가's\0\ufeff")
const word = (longest) => some(1 + below(longest), () => pick(CHARACTERS)).join('')

const BYTE_LEVEL = { type: 'ByteLevel', add_prefix_space: false, trim_offsets: true }
const replace = (String, content) => ({ type: 'Replace', pattern: { String }, content })
const KINDS = {
  'byte-level': () => ({
    bytes: BYTE_CHARACTERS,
    letters: [...new Set(Buffer.from(CHARACTERS.join('')))].map((byte) => BYTE_CHARACTERS[byte]),
    model: { ignore_merges: random() < 0.5 },
    normalizer: pick([null, { type: 'NFC' }]),
    pre_tokenizer: {
      type: 'Sequence',
      pretokenizers: [
        { type: 'Split', pattern: { String: word(3) }, behavior: pick(['Removed', 'Isolated']), invert: false },
        BYTE_LEVEL,
      ].slice(below(2)),
    },
    decoder: BYTE_LEVEL,
  }),
  'byte fallback': () => ({
    bytes: some(256, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`),
    letters: Array.from('ab▁é1s '),
    model: { byte_fallback: true },
    ...pick([
      { normalizer: { type: 'Sequence', normalizers: [{ type: 'Prepend', prepend: '▁' }, replace(' ', '▁')] } },
      { normalizer: replace(' ', '▁') },
      ...['first', 'always', 'never'].map((prepend_scheme) => ({
        pre_tokenizer: { type: 'Metaspace', replacement: '▁', prepend_scheme, split: pick([true, false, undefined]) },
      })),
    ]),
    decoder: {
      type: 'Sequence',
      decoders: [
        replace('▁', ' '),
        { type: 'ByteFallback' },
        { type: 'Fuse' },
        { type: 'Strip', content: ' ', start: 1, stop: 0 },
      ].slice(0, 3 + below(2)),
    },
  }),
}

function definitionOf({ bytes, letters, model, ...parts }) {
  const merges: string[][] = []
  for (let i = 0; i < 40; i++) {
    const pair = [pick(letters), pick(letters)]
    merges.splice(below(i + 1), 0, pair)
    letters.push(pair.join(''))
  }
  const tokens = [...new Set([...bytes, ...letters])]
  const added_tokens = some(1 + below(5), (_, i) => ({
    id: tokens.length + i,
    content: pick([word(3), word(3), word(3), pick(letters), bytes[pick([0x0a, 0xea])]]),
    ...Object.fromEntries(['special', 'normalized'].map((flag) => [flag, random() < 0.4])),
    ...Object.fromEntries(['lstrip', 'rstrip', 'single_word'].map((flag) => [flag, random() < 0.1])),
  }))
  const vocab = Object.fromEntries(tokens.map((token, id) => [token, id]))
  return { ...parts, added_tokens, model: { type: 'BPE', vocab, merges, ...model } }
}

test.each(Object.entries(KINDS))('%s', { timeout: 0 }, async (_, kind) => {
  let compared = 0
  for (let round = 0; round < ROUNDS; round++) {
    const definition = definitionOf(kind())
    const reference = Tokenizer.fromString(JSON.stringify(definition))
    const added = definition.added_tokens.map((token) => ({ ...token, id: reference.tokenToId(token.content) }))
    const entries = [...Object.entries(definition.model.vocab), ...added.map(({ content, id }) => [content, id])]
    const fast = createFastEngine(prepareFastEngine(definition), added, createVocabulary(entries, []))
    if (!fast) continue
    const texts = some(150, () => some(1 + below(5), () => (random() < 0.3 ? pick(added).content : word(2))).join(''))
    const { idsOf, changed, refused } = await fast.encode(texts, async (job) => createKernel(fast.shared)(job))
    const ours = texts
      .map((text, i) => ({ text, ids: Array.from(idsOf(i)), decoded: changed.get(i) ?? text }))
      .filter((__, i) => !refused.includes(i))
    const kept = ours.map(({ text }) => text)
    const ids = (await reference.encodeBatch(kept, { addSpecialTokens: false })).map((each) => each.getIds())
    const decoded = await reference.decodeBatch(ids, false)
    expect(ours, JSON.stringify(added)).toEqual(kept.map((text, i) => ({ text, ids: ids[i], decoded: decoded[i] })))
    compared += kept.length
  }
  expect(compared).toBeGreaterThan(ROUNDS * 30)
})

// The fast engine against the reference engine. AGREEMENT=full gives each configuration 100,000 strings and all real text.
import { FastOffsets } from '../../src/tokenizers/engines/fast/offsets.ts'
import { describe, expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { countText } from '../../src/core/text.ts'
import { seededRandom } from '../../src/core/random.ts'
import { createKernel } from '../../dist/src/tokenizers/engines/fast/kernel.js'
import { firstMismatch } from '../../src/tokenizers/show.ts'
import { BYTE_CHARACTERS } from '../../src/tokenizers/spelling.ts'
import { partsOf } from '../../src/tokenizers/tokenizer.ts'
import { hardStrings, sharedText } from '../support/hard-text.ts'
import { DATA, editedTokenizer, fileWith, has, run, SAMPLE } from '../support/index.ts'

const FULL = process.env.AGREEMENT === 'full'
const real = has.slow ? sharedText().filter((_, i) => FULL || i % 400 === 0) : []

async function expectAgreement(source, texts?: string[], leastTaken = 0.7) {
  const { engine } = partsOf((await loadTokenizer(source)) as never)
  const fast = engine.fast!
  const kernel = createKernel(fast.shared)
  const special = fast.rounds.flatMap((round) => [...round.keys()].slice(0, 8))
  const offsets = new FastOffsets(fast.shared.tables.plan, fast.rounds, fast.vocabulary)
  const strings = texts ?? hardStrings(FULL ? 100_000 : 2500, special)
  for (const all of [strings, texts ? [] : real]) {
    let [refused, unplaced] = [0, 0]
    for (let from = 0; from < all.length; from += 2500) {
      const some = all.slice(from, from + 2500)
      const positions = some.map(({ length }) => Array.from({ length: Math.min(length + 1, 24) }, (_, i) => length - i))
      const [{ places }, truth, ours] = await Promise.all([
        engine.locate!(some, { positions }),
        engine.encode(some, { roundTrip: true }),
        fast.encode(some, async (job) => kernel(job)),
      ])
      const left = new Set(ours.refused)
      const outcome = ({ ids, idsOf, changed }, i) =>
        JSON.stringify([some[i], Array.from(idsOf?.(i) ?? ids[i]).join(), changed.get(i)])
      for (const [i, text] of some.entries()) {
        const [counts, expected] = [ours.countsOf(i), countText(text)]
        if (counts && Object.keys(expected).some((key) => counts[key] !== expected[key]))
          expect(counts, text).toEqual(expected)
        if (
          !left.has(i) &&
          (firstMismatch(ours.idsOf(i), truth.ids[i]!) !== undefined || ours.changed.get(i) !== truth.changed.get(i))
        )
          expect(outcome(ours, i)).toBe(outcome(truth, i))
        if (!counts || text === '') continue
        const own = offsets.placesIn(text, counts.bytes, ours.idsOf(i), positions[i]!, 0)
        if (!own) unplaced++
        else if (own.join() !== Array.from(places[i]!).join()) expect(own, JSON.stringify(text)).toEqual(places[i])
      }
      refused += left.size
    }
    expect(refused).toBeLessThanOrEqual(all.length * (all === strings ? 1 - leastTaken : 0.01))
    expect(unplaced).toBe(0)
    if (FULL)
      process.stderr.write(`${expect.getState().currentTestName}: ${all.length} texts, ${refused} handed over\n`)
  }
}

/** Random merges, which reach across every kind of boundary, so that a wrong cut shows in the ids. */
function randomModel(alphabet: string[], pairs: [string, string][], more: string[] = []) {
  const random = seededRandom(1)
  const merges = pairs
    .map((pair) => [random(), pair] as const)
    .sort((a, b) => a[0] - b[0])
    .map(([, pair]) => pair)
  // Longer ones, at any rank: some outrank the merges that make their parts, and some are listed twice.
  for (const [first, second] of merges.slice(0, 3000)) {
    const third = alphabet[Math.floor(random() * alphabet.length)]!
    merges.splice(Math.floor(random() * merges.length), 0, random() < 0.1 ? [first, second] : [first + second, third])
  }
  const tokens = new Set([...more, ...alphabet, ...merges.map((pair) => pair.join(''))])
  return { type: 'BPE', vocab: Object.fromEntries([...tokens].map((token, id) => [token, id])), merges }
}

const everyPair = (list: string[]) => list.flatMap((a) => list.map((b) => [a, b] as [string, string]))
const used = [...new Set(Buffer.from(hardStrings(300).join('')))].map((byte) => BYTE_CHARACTERS[byte]!)
const BYTES = randomModel([...BYTE_CHARACTERS], everyPair(used), ['Ġthe', 'camelCase'])
const letters = Array.from("▁theTHEaIxZs'.\n70가é🦉")
const byteNames = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`)
const PIECES = {
  ...randomModel(
    letters,
    everyPair(letters).filter(([a, b]) => b !== '▁' || '▁.가'.includes(a)),
    ['<unk>', ...byteNames],
  ),
  byte_fallback: true,
  fuse_unk: true,
  unk_token: '<unk>',
}

function fileOf(parts, added: object[] = []) {
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true }
  const tokens = [
    { content: '<s>' },
    { content: '<s>x' },
    { content: '@' },
    { content: '<mask>', lstrip: true },
    ...added,
  ]
  const size = Object.keys(parts.model.vocab).length
  return fileWith('tokenizer.json', {
    added_tokens: tokens.map((token, i) => ({ ...flags, id: size + i, ...token })),
    ...parts,
  })
}

const byteLevel = (use_regex, add_prefix_space = false) => ({
  type: 'ByteLevel',
  add_prefix_space,
  trim_offsets: true,
  use_regex,
})
const inTurn = (...pretokenizers) => ({ type: 'Sequence', pretokenizers })
const splitBy = (Regex, invert = false) =>
  inTurn({ type: 'Split', pattern: { Regex }, behavior: invert ? 'Removed' : 'Isolated', invert }, byteLevel(false))
const { raw } = String
const SHORT = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
const SPACES = raw`\s*[\r\n]+|\s+(?!\S)|\s+`
const llama = (digits, ending = SPACES) =>
  raw`${SHORT}|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|${ending}`
const marks = (digits) =>
  raw`${SHORT}|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|${digits}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|${SPACES}`
const o200k = (digits, short) =>
  raw`[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+${short}|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*${short}|${digits}| ?[^\s\p{L}\p{N}]+[\r\n/]*|${SPACES}`
const [ONE, THREE] = [raw`\p{N}`, raw`\p{N}{1,3}`]
const TIKTOKEN_END = raw`\s++\z|\s*[\r\n]|\s+(?!\S)|\s`
const NFC = { normalizer: { type: 'NFC' } }
const WHOLE = { model: { ...BYTES, ignore_merges: true } }

test.each<[string, object, object?]>([
  ['GPT-2', byteLevel(true)],
  ['GPT-2 as a split', splitBy(raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`), NFC],
  ['r50k', splitBy(raw`'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s++\z|\s+(?!\S)|\s`, true)],
  ['GPT-2 with trimmed offsets', byteLevel(true), { post_processor: byteLevel(true) }],
  ['GPT-2 with trimmed offsets, but for a first space', byteLevel(true), { post_processor: byteLevel(true, true) }],
  ['each digit', inTurn({ type: 'Digits', individual_digits: true }, byteLevel(true))],
  ['runs of digits', inTurn({ type: 'Digits', individual_digits: false }, byteLevel(true))],
  ['Llama 3', splitBy(llama(THREE)), WHOLE],
  ['Qwen 2', splitBy(llama(ONE)), NFC],
  ['cl100k', splitBy(llama(THREE, TIKTOKEN_END), true), WHOLE],
  ['cl100k, single digits', splitBy(llama(ONE, TIKTOKEN_END))],
  ['marks in words', splitBy(marks(ONE)), NFC],
  ['marks in words, three digits', splitBy(marks(THREE))],
  ['o200k', splitBy(o200k(THREE, `${SHORT}?`)), WHOLE],
  ['o200k, single digits', splitBy(o200k(ONE, `${SHORT}?`))],
  ['Tekken', splitBy(o200k(ONE, '')), WHOLE],
  ['Tekken, three digits', splitBy(o200k(THREE, ''))],
])('byte-level, %s', { timeout: 0 }, async (_, pre_tokenizer, more) => {
  const later = { normalized: true, special: false }
  const added = [
    { content: '    ', ...later },
    { content: 's>', ...later },
    { content: 'ßß' },
    { content: '中文', ...later },
  ]
  await expectAgreement(fileOf({ model: BYTES, pre_tokenizer, decoder: byteLevel(true), ...more }, added))
})

const replace = (String, content) => ({ type: 'Replace', pattern: { String }, content })
const decoder = (...more) => ({
  type: 'Sequence',
  decoders: [replace('▁', ' '), { type: 'ByteFallback' }, { type: 'Fuse' }, ...more],
})
const STRIP = { type: 'Strip', content: ' ', start: 1, stop: 0 }
const metaspace = (prepend_scheme, split) => ({
  pre_tokenizer: { type: 'Metaspace', replacement: '▁', prepend_scheme, split },
})
const LLAMA_2 = {
  normalizer: { type: 'Sequence', normalizers: [{ type: 'Prepend', prepend: '▁' }, replace(' ', '▁')] },
}

test.each<[string, object]>([
  ['Llama 2', LLAMA_2],
  ['Llama 2 without Strip', { ...LLAMA_2, decoder: decoder() }],
  ['Mistral', metaspace('first', false)],
  ['a space before every stretch', metaspace('always', false)],
  ['no space before', metaspace('never', false)],
  ['split at spaces', { ...metaspace('first', true), decoder: decoder() }],
  [
    'Gemma',
    {
      normalizer: replace(' ', '▁'),
      pre_tokenizer: { type: 'Split', pattern: { String: ' ' }, behavior: 'MergedWithPrevious', invert: false },
      decoder: decoder(),
    },
  ],
])('byte fallback, %s', { timeout: 0 }, async (_, parts) => {
  const added = [{ content: '[PAD]', normalized: true }, { content: '\t▁' }, { content: '\t\t', special: false }]
  await expectAgreement(fileOf({ model: PIECES, decoder: decoder(STRIP), ...parts }, added))
})

describe.runIf(has.slow)('real tokenizers', () => {
  test.each(['gpt2', 'smollm2', 'gpt-neox', 'polyglot-ko', 'mistral-v0.1', 'cl100k_base/cl100k_base.tiktoken'])(
    '%s',
    { timeout: 0 },
    (name) => expectAgreement(`${DATA}/tokenizers/${name}`, undefined, 0.6),
  )
})

test('long pieces, and more distinct ones than the cache holds', async () => {
  const random = seededRandom(2)
  const word = (length) => Array.from({ length }, () => 'etaoinshr가'[Math.floor(random() * 10)]).join('')
  const words = Array.from({ length: 1200 }, () => Array.from({ length: 100 }, () => word(8)).join(' '))
  const texts = [
    ...Array.from({ length: 130 }, (_, n) => word(n)),
    word(30_000),
    'e'.repeat(30_000),
    ...words,
    ...words.slice(0, 9),
  ]
  await expectAgreement(`${SAMPLE}/tokenizer`, texts, 1)
})

test.each<[string, (file) => unknown]>([
  ['dropout', (file) => (file.model.dropout = 0.1)],
  ['NFKC', (file) => (file.normalizer = { type: 'NFKC' })],
  ['a prefix space', (file) => (file.pre_tokenizer = byteLevel(true, true))],
  ['no pattern', (file) => (file.pre_tokenizer = byteLevel(false))],
  ['another pattern', (file) => (file.pre_tokenizer = splitBy(llama(raw`\p{N}{1,2}`)))],
  ['no decoder', (file) => (file.decoder = null)],
  ['an id with two texts', (file) => (file.model.vocab.twin = 300)],
])('%s stays with the reference engine', async (_, edit) => {
  expect(partsOf((await loadTokenizer(editedTokenizer(edit))) as never).engine.fast).toBeUndefined()
})

test("the character classes are the installed reference engine's", async () => {
  expect(await run(process.execPath, ['scripts/unicode-table.js', '--check'])).toMatchObject({ status: 0, stderr: '' })
})

import { distance } from 'fastest-levenshtein'
import { expect, test } from 'vitest'
import { corpus, measureTokenizer } from 'vitest-llm-data'
import { seededRandom } from '../../src/core/random.ts'
import { countText, isSpace } from '../../src/core/text.ts'
import { codePoints, editDistance } from '../../src/tokenizers/statistics/edit-distance.ts'
import { has, python } from '../support/index.ts'

const byCharacter = {
  encode: (text) => Array.from(text as string, (character) => character.codePointAt(0)!),
  decode: (ids) => String.fromCodePoint(...ids),
}

test('a case worked by hand', async () => {
  // 😀 comes back as ?, which is 1 edit in code points and 4 in bytes.
  const lossy = {
    ...byCharacter,
    decode: (ids) => byCharacter.decode(ids).replace('😀', '?'),
    special: { unk: 0x1f600 },
  }
  expect(await measureTokenizer(lossy, ['aa b', 'ab😀'])).toEqual({
    documents: 2,
    tokens: 7,
    words: 3,
    characters: 7,
    utf8Bytes: 10,
    fertility: 7 / 3,
    charactersPerToken: 1,
    bytesPerToken: 10 / 7,
    tokensPerDocument: { mean: 3.5, min: 3, max: 4 },
    exactDocumentRatio: 0.5,
    byteFidelity: 1 - 4 / 10,
    characterFidelity: 6 / 7,
    unknownTokenRatio: 1 / 7,
    observedVocabulary: 4,
    ebpb: (7 * 2 + 8 * 4) / 10,
    renyiEfficiency: expect.closeTo(0.8265064834, 9),
  })
})

test('a fidelity can be negative, and declared words replace our count', async () => {
  const text = corpus([{ text: 'ab', n: 4 }], { counts: { words: 'n' } })
  expect(await measureTokenizer({ ...byCharacter, decode: () => 'xxxxxx' }, text)).toMatchObject({
    byteFidelity: -2,
    fertility: 0.5,
  })
})

test('throughput comes only with repeats', async () => {
  expect(await measureTokenizer(byCharacter, 'ab')).not.toHaveProperty('throughputMibS')
  expect((await measureTokenizer(byCharacter, 'ab', { repeats: 1 })).throughputMibS).toBeGreaterThan(0)
})

test('the banded edit distance equals the full table on seeded pairs', async () => {
  const random = seededRandom(7)
  const below = (limit) => Math.floor(random() * limit)
  for (let round = 0; round < 400; round++) {
    const letters = (length) => Array.from({ length }, () => 'abcdé한'[below(2 + (round % 5))]).join('')
    const a = letters(below(round % 4 === 0 ? 2500 : 150))
    let b = round % 7 === 0 ? letters(below(900)) : a
    for (let edits = below(12); edits > 0; edits--) {
      const at = below(b.length + 1)
      const size = round % 3 === 0 ? 200 : 3
      b = b.slice(0, at) + letters(below(size)) + b.slice(at + below(size))
    }
    expect(await editDistance(codePoints(a), codePoints(b)), `round ${round}`).toBe(distance(a, b))
  }
})

test.skipIf(!has.python)("whitespace, words and sizes are Python's", async () => {
  const text = 'a\u001cb\ufeffc\u0085d\u200be 😀\u3000한 '
  const expected = await python(
    'result = [[i for i in range(0x10000) if chr(i).isspace()], len(data), len(data.encode()), len(data.split())]',
    text,
  )
  const { characters, bytes, words } = countText(text)
  expect([Array.from({ length: 0x10000 }, (_, unit) => unit).filter(isSpace), characters, bytes, words]).toEqual(
    expected,
  )
})

import { expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { PieceTable } from '../../dist/src/tokenizers/piece-table.js'
import { DATA, folderWith, has, SAMPLE } from '../support/index.ts'

const TEXTS = ["The unbelievable cat, they say, doesn't  nap.\n", '도서관 뷁 🦜 الكتاب \uFFFD!', '🦜 the the']

async function piecesOf(tokenizer, ids) {
  const table = new PieceTable(tokenizer)
  return Array.from(await table.indexesOf(ids), (index) => table.pieces[index])
}

async function expectJoins(source) {
  const tokenizer = await loadTokenizer(source)
  for (const text of TEXTS) {
    for (const addSpecialTokens of [false, true]) {
      const ids = await tokenizer.encode(text, { addSpecialTokens })
      const pieces = await piecesOf(tokenizer, ids)
      expect(pieces.map(({ id }) => id)).toEqual(ids)
      const joined = Buffer.concat(pieces.map((piece) => Buffer.from((piece.bytes ?? piece.text) as string)))
      expect(joined.toString()).toBe(await tokenizer.decode(ids))
    }
  }
}

test.each(['tokenizer', 'uncased'])('the pieces of %s join to the decoded text', (name) =>
  expectJoins(`${SAMPLE}/${name}`),
)

test.skipIf(!has.slow).each(['gpt2', 'mistral-v0.1', 'xlnet', 'bert-base-cased', 'kobart'])(
  'so do those of %s',
  (name) => expectJoins(`${DATA}/tokenizers/${name}`),
)

test('so do those of words with an end mark', () => {
  const vocab = { '?': 0, a: 1, 'a</w>': 2, t: 3, h: 4, 'e</w>': 5, 't</w>': 6, c: 7 }
  const model = { type: 'BPE', vocab, merges: [], unk_token: '?', end_of_word_suffix: '</w>' }
  const definition = {
    model,
    pre_tokenizer: { type: 'WhitespaceSplit' },
    decoder: { type: 'BPEDecoder', suffix: '</w>' },
  }
  return expectJoins(folderWith({ 'tokenizer.json': definition }))
})

test("so do those of a user's own bytes and words", async () => {
  await expectJoins({ encode: (text) => [...Buffer.from(text)], decode: (ids) => Buffer.from(ids).toString() })
  const words = ['a', ...TEXTS.flatMap((text) => text.split(' '))]
  await expectJoins({
    encode: (text) => text.split(' ').map((word) => words.indexOf(word)),
    decode: (ids) => ids.map((id) => words[id]).join(' '),
  })
})

test('part of a character is bytes, and an id outside the vocabulary is only an id', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const pieces = await piecesOf(tokenizer, [...(await tokenizer.encode('🦜')), 70_000, -1, tokenizer.special.eos])
  expect(pieces.flatMap(({ bytes = [] }) => bytes)).toEqual([0xf0, 0x9f, 0xa6, 0x9c])
  expect(pieces.slice(-3)).toEqual([{ id: 70_000 }, { id: -1 }, expect.objectContaining({ special: true })])
})

import { describe, expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'
import { toHaveSoundVocabulary } from '../../dist/src/checks/vocabulary/check.js'
import { invoke } from '../../dist/src/run/check.js'
import {
  codesOf,
  collect,
  DATA,
  editedTokenizer,
  errorCodesOf,
  failure,
  folderWith,
  has,
  lastReport,
  python,
  SAMPLE,
} from '../support/index.ts'
import { threeWays } from '../support/three-ways.ts'

const [en, ko] = [corpus(`${SAMPLE}/en.jsonl`), corpus(`${SAMPLE}/ko.jsonl`)]
const sample = (options = {}) => loadTokenizer(`${SAMPLE}/tokenizer`, options)
const findingOf = (task, code) => lastReport(task).findings.find((found) => found.code === code)

describe('under-trained tokens', () => {
  test('a tokenizer passes on the corpus that it was trained on, and fails on half of it', async ({ task }) => {
    const withAdded = await loadTokenizer(
      editedTokenizer(({ added_tokens: added }) =>
        added.push({ ...added[0], id: 1400, content: '<think>', special: false }),
      ),
    )
    await expect(withAdded).toHaveSoundVocabulary({
      on: { en, ko },
      strict: true,
    })
    await expect(await sample()).not.toHaveSoundVocabulary({ on: en })
    expect(errorCodesOf(task)).toEqual(['under-trained-token'])
    expect(lastReport(task).tables[0].rows[0][0]).toBe('Hangul')
    expect(findingOf(task, 'under-trained-token').cause).toContain('The corpus is small')
  })

  test('a step towards a longer token counts wherever that one occurs', async ({ task }) => {
    const vocab = Object.fromEntries(['a', 'b', 'c', 'd', 'ab', 'abc', 'bc', 'cc'].map((token, id) => [token, id]))
    const merges = ['a b', 'ab c', 'b c', 'c c']
    const tokenizer = await loadTokenizer(
      editedTokenizer((file, config) => {
        Object.assign(file, { added_tokens: [], pre_tokenizer: { type: 'Whitespace' }, decoder: null })
        Object.assign(file.model, { vocab, merges })
        for (const key in config) delete config[key]
      }),
    )
    const on = ['abc abc cc', 'ab cc']
    const expected = { 1: [6], 2: [6], 3: [5, 6, 7], 4: [4, 5, 6, 7] }
    for (const [minCount, ids] of Object.entries(expected)) {
      await expect(tokenizer).not.toHaveSoundVocabulary({ on, minCount: Number(minCount) })
      expect(lastReport(task).metrics.underTrainedIds).toEqual(ids)
    }
    await expect(tokenizer).toHaveSoundVocabulary({ on: [...on, 'bc'] })
    await expect(tokenizer).not.toHaveSoundVocabulary({ on: 'abc '.repeat(800) })
    expect(findingOf(task, 'under-trained-token').cause).not.toContain('The corpus is small')
  })

  test('every id is a place, alike in order, on threads and from the cache', async () => {
    const ways = await threeWays(async () => invoke(toHaveSoundVocabulary, await sample(), { on: en, minCount: 2 }))
    const { inOrder, onThreads, fromCache, wasCached } = ways
    const [[, places]] = inOrder.places
    expect(places.map(({ note }) => Number(/^id (\d+)/.exec(note)![1]))).toEqual(inOrder.metrics.underTrainedIds)
    expect([onThreads, fromCache, wasCached]).toEqual([inOrder, inOrder, true])
  })

  test('minCount needs on', async () => {
    expect(await failure(expect(await sample()).not.toHaveSoundVocabulary({ minCount: 2 }))).toContain('needs on')
  })
})

describe.skipIf(!has.python || !has.shared)('tokenizers that Python trains', () => {
  const TRAIN = `
from collections import Counter
kind, texts, folder = data["kind"], data["texts"], data["folder"]
if kind.startswith("sentencepiece"):
    import sentencepiece as spm
    spm.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_prefix=folder + "/tokenizer", model_type=kind.split()[1], vocab_size=3000,
        byte_fallback=True, user_defined_symbols=["FILL_ME"], minloglevel=2, num_threads=1, max_sentence_length=1 << 20)
    model = spm.SentencePieceProcessor(model_file=folder + "/tokenizer.model")
    size, encoded = len(model), model.encode(texts)
else:
    from tokenizers import Tokenizer, models, pre_tokenizers as pre, trainers
    common = dict(vocab_size=3000, special_tokens=["[UNK]"], show_progress=False)
    model, trainer, split = {
        "BPE": (models.BPE(), trainers.BpeTrainer(initial_alphabet=pre.ByteLevel.alphabet(), **common), pre.ByteLevel()),
        "WordPiece": (models.WordPiece(), trainers.WordPieceTrainer(**common), pre.BertPreTokenizer()),
        "Unigram": (models.Unigram(), trainers.UnigramTrainer(unk_token="[UNK]", **common), pre.Metaspace()),
    }[kind]
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = split
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.save(folder + "/tokenizer.json")
    size, encoded = tokenizer.get_vocab_size(), [each.ids for each in tokenizer.encode_batch(texts)]
counts = Counter(id for ids in encoded for id in ids)
result = [counts[id] for id in range(size)]`

  test.for(['BPE', 'WordPiece', 'Unigram', 'sentencepiece bpe', 'sentencepiece unigram'])(
    "%s passes on its own corpus, with Python's counts",
    async (kind, { task }) => {
      const [on, folder] = [corpus(`${DATA}/text/en/c4-sample.jsonl.gz`).take(80), folderWith()]
      const counts: number[] = await python(TRAIN, { kind, folder, texts: await collect(on) })
      const tokenizer = await loadTokenizer(folder)
      await expect(tokenizer).toHaveSoundVocabulary({ on })

      await expect(tokenizer).not.toHaveSoundVocabulary({ on, minCount: 20 })
      const { underTrainedIds, sparedIds, corpusTokens } = lastReport(task).metrics
      expect(corpusTokens).toBe(counts.reduce((a, b) => a + b))
      expect([...underTrainedIds, ...sparedIds].sort((a, b) => a - b)).toEqual(
        [...counts.keys()].filter((id) => counts[id]! < 20),
      )

      await expect(tokenizer).not.toHaveSoundVocabulary({ on: on.take(20) })
      expect(errorCodesOf(task)).toEqual(['under-trained-token'])
    },
  )
})

test('a few unused tokens of WordPiece are a warning, unless they are most of a script or minCount is given', async ({
  task,
}) => {
  const withToken = (token) =>
    loadTokenizer(editedTokenizer(({ model }) => (model.vocab[token] = 600), `${SAMPLE}/uncased`))
  await expect(await withToken('zebra')).toHaveSoundVocabulary({ on: en })
  expect(codesOf(task)).toHaveProperty('under-trained-token')
  await expect(await withToken('zebra')).not.toHaveSoundVocabulary({ on: en, minCount: 1 })
  await expect(await withToken('зебра')).not.toHaveSoundVocabulary({ on: en })
  expect(errorCodesOf(task)).toEqual(['under-trained-token'])
})

describe('memorised tokens', () => {
  const MEMORISED = [
    ['4815162342', 'a long number'],
    ['9780521872386', 'a long number'],
    ['ada.keeper@harbour-post.org', 'an email address'],
    ['info@harbour-post.org', 'an email address'],
    ['https://harbour-post.org', 'a web address'],
    ['www.harbour-post.org', 'a web address'],
    ['harbour-post.org/ferry', 'a web address'],
    ['203.0.113.57', 'an IP address'],
    ['221 Baker Street', 'a street address'],
    ['테헤란로 14길', 'a street address'],
    ['010-4821-7395', 'a phone number'],
    ['02-735-9184', 'a phone number'],
    ['d41d8cd98f00b204e9800998ecf8427e', 'a hash or a key'],
    ['x7Kq2mZp9Lw4Rt8vB1', 'a hash or a key'],
  ]
  const COMMON =
    '00000000 0123456789 1234567890 1000000 99999999 2147483647 4294967296 3.14159265 1,000,000 2018-2019 2019-12-31 ' +
    '0xffffffff 0123456789abcdef https:// https://www. .com @gmail.com http://www.w3.org/ 127.0.0.1 System.IO x86_64 ' +
    'sha256sum AES256GCMSHA384 internationalization <|reserved_special_token_1234567|>'

  test.for(MEMORISED)('%s is %s', async ([token, kind], { task }) => {
    await expect(await sample({ addTokens: [token] })).toHaveSoundVocabulary()
    expect(findingOf(task, 'memorised-token').cases).toMatchObject([{ note: `id 1400, ${kind}` }])
  })

  test('what any text has is not', async ({ task }) => {
    const tokenizer = await sample({ addTokens: COMMON.split(' ') })
    await expect(tokenizer).toHaveSoundVocabulary()
    expect(lastReport(task).metrics.memorisedIds.map((id) => tokenizer.idToToken(id))).toEqual([])
  })

  test('personal data is never shown, and with redact no token is', async () => {
    const tokenizer = await sample({ addTokens: ['ada.keeper@harbour-post.org', '221 Baker Street'] })
    const message = await failure(expect(tokenizer).toHaveSoundVocabulary({ strict: true }))
    expect(message).toContain('Baker')
    expect(message).not.toContain('keeper')
    expect(await failure(expect(tokenizer).toHaveSoundVocabulary({ strict: true, redact: true }))).not.toContain(
      'Baker',
    )
  })
})

test('a word that was added is under-trained like any other token', async ({ task }) => {
  const add = ({ added_tokens: added }) => added.push({ ...added[0], id: 1400, content: 'привет', special: false })
  const tokenizer = await loadTokenizer(editedTokenizer(add))
  const on = { sample: corpus(`${SAMPLE}/*.jsonl`) }
  await expect(tokenizer).not.toHaveSoundVocabulary({ on })
  expect(lastReport(task).metrics.underTrainedIds).toEqual([1400])
  await expect(tokenizer).toHaveSoundVocabulary({ on: { ...on, russian: ['привет'] } })
})

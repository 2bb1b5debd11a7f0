// Run by matchers/messages.test.ts. A test named "… passes" must pass, and any other must fail.
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import {
  collate,
  conversations,
  corpus,
  dataset,
  defineCheck,
  loadTokenizer,
  markerChat,
  pack,
  predictions,
  preferencePairs,
  promptCompletion,
  questions,
  shards,
  tokenize,
} from 'vitest-llm-data'
import { z } from 'zod'
import { editedTokenizer, fileWith, folderWith, jsonLines, SAMPLE } from '../support/index.ts'
import { bytesOf, megatron } from '../support/shards.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { name: 'v2' })
const previous = await loadTokenizer(`${SAMPLE}/previous`, { name: 'v1' })
const uncased = await loadTokenizer(`${SAMPLE}/uncased`)
const text = corpus(`${SAMPLE}/*.jsonl`)
const english = corpus(`${SAMPLE}/en.jsonl`)
const korean = corpus(`${SAMPLE}/ko.jsonl`)
const packed = pack(text, { tokenizer, sequenceLength: 32, batchSize: 4 })

test('toRoundTrip passes', () => expect(tokenizer).toRoundTrip(text))
test('toRoundTrip: several causes', () => expect(uncased).toRoundTrip(text))
test('toRoundTrip: invisible changes', async () => {
  const normalising = await loadTokenizer(editedTokenizer((file) => (file.normalizer = { type: 'NFKC' })))
  await expect(normalising).toRoundTrip(['fine', '100\u00a0km', 'cafe\u0301 noir', 'half \ud83d an emoji'])
})
test('toRoundTrip: whitespace at the ends', async () => {
  const prefixing = await loadTokenizer(editedTokenizer((file) => (file.pre_tokenizer.add_prefix_space = true)))
  await expect(prefixing).toRoundTrip(english.take(2))
})
test('toRoundTrip: under a floor', () => expect(uncased).toRoundTrip(english.take(3), { minByteFidelity: 0.999 }))
test('toRoundTrip: negated', () => expect(tokenizer).not.toRoundTrip(text))

test('toHaveFertilityBelow passes', () => expect(tokenizer).toHaveFertilityBelow(1.5, text))
test('toHaveFertilityBelow: too many tokens', () => expect(previous).toHaveFertilityBelow(1.5, text))
test('toHaveFertilityBelow: flattered', () => expect(uncased).toHaveFertilityBelow(1.5, korean))

test('toHaveCharactersPerTokenWithin passes', () =>
  expect(tokenizer).toHaveCharactersPerTokenWithin([3.5, 4.5], english))
test('toHaveCharactersPerTokenWithin: under', () =>
  expect(previous).toHaveCharactersPerTokenWithin([3.5, 4.5], english))
test('toHaveCharactersPerTokenWithin: over', () => expect(tokenizer).toHaveCharactersPerTokenWithin([1, 2], english))

test('toHaveNoUnknownTokens passes', () => expect(uncased).toHaveNoUnknownTokens(english))
test('toHaveNoUnknownTokens: missing characters', () => expect(uncased).toHaveNoUnknownTokens(korean))
test('toHaveNoUnknownTokens: spelled out', () => expect(uncased).toHaveNoUnknownTokens(['the [UNK] ferry']))
test('toHaveNoUnknownTokens: a long word', () => expect(uncased).toHaveNoUnknownTokens([`see ${'a'.repeat(101)}`]))

test('toEncodeDeterministically passes', () => expect(tokenizer).toEncodeDeterministically(text))
test('toEncodeDeterministically: state between calls', async () => {
  let calls = 0
  const drifting = { encode: (each) => [7, 8, each === 'second' ? calls++ : 9], decode: () => '' }
  await expect(drifting).toEncodeDeterministically(['first', 'second'])
})

const on = { english, korean: { text: korean, role: 'audit' } }
test('toRankFirst passes', () => expect(tokenizer).toRankFirst({ against: { v1: previous }, on }))
test('toRankFirst: beaten', () => expect(previous).toRankFirst({ against: { v2: tokenizer }, on }))
test('toRankFirst: a baseline is missing', () =>
  expect(tokenizer).toRankFirst({ against: { v1: previous, v0: `${SAMPLE}/v0` }, on: { english } }))
test('toRankFirst: lossy and flattered', () =>
  expect(uncased).toRankFirst({ against: { v1: previous }, on: { korean }, by: ['fertility'] }))
test('toRankFirst: tied, and an optional baseline failed, under strict', () =>
  expect(tokenizer).toRankFirst({
    against: { copy: `${SAMPLE}/tokenizer`, v0: `${SAMPLE}/en.jsonl` },
    required: ['copy'],
    on: { english },
    strict: true,
  }))

test('toRankFirst: a lead that could be chance', () =>
  expect(tokenizer).toRankFirst({ against: { v1: previous }, on: { few: english.take(4) }, confidence: 0.95 }))

const edited = (edit, options = {}) => loadTokenizer(editedTokenizer(edit), { name: 'v3', ...options })
test('toBeCompatibleWith passes', () => expect(tokenizer).toBeCompatibleWith(`${SAMPLE}/tokenizer`, { on: text }))
test('toBeCompatibleWith: ids and special tokens', async () => {
  const next = await edited(
    ({ model: { vocab } }, config) => {
      ;[vocab.Ġthe, vocab.Ġand] = [vocab.Ġand, vocab.Ġthe]
      config.eos_token = '<|pad|>'
    },
    { addTokens: ['<tool>'] },
  )
  await expect(next).toBeCompatibleWith(tokenizer)
})
test('toBeCompatibleWith: a normalizer', async () =>
  expect(await edited((file) => (file.normalizer = { type: 'Lowercase' }))).toBeCompatibleWith(tokenizer, {
    on: english,
  }))

test('toHaveSoundVocabulary passes', () => expect(tokenizer).toHaveSoundVocabulary({ embeddingSize: 1408 }))
test('toHaveSoundVocabulary: ids and special tokens', async () => {
  const faulty = await edited(
    (file, config) => {
      file.added_tokens.pop()
      file.model.vocab.Ġand = file.model.vocab.Ġthe
      config.bos_token = '<s>'
    },
    { addTokens: ['<tool>'] },
  )
  await expect(faulty).toHaveSoundVocabulary({ embeddingSize: 1399 })
})
test('toHaveSoundVocabulary: a byte, and the warnings', async () => {
  const faulty = await edited((file, config) => {
    file.model.vocab.ZZ = file.model.vocab.Z
    delete file.model.vocab.Z
    file.truncation = { direction: 'Right', max_length: 512, strategy: 'LongestFirst', stride: 0 }
    file.padding = {
      strategy: 'BatchLongest',
      direction: 'Right',
      pad_id: 1,
      pad_type_id: 0,
      pad_token: '<|endoftext|>',
    }
    config.pad_token = config.eos_token
  })
  await expect(faulty).toHaveSoundVocabulary()
})

test('toHaveSoundVocabulary: tokens that the corpus lacks, and one that is memorised', async () => {
  const faulty = await edited(() => {}, { addTokens: ['ada.keeper@harbour-post.org'] })
  await expect(faulty).toHaveSoundVocabulary({ on: corpus(`${SAMPLE}/en.jsonl`), embeddingSize: 1408 })
})
test('toHaveFertilityBelow: one group', () => {
  const rows = [
    { text: 'The ferry leaves the island at seven in the morning and comes back before dark.', language: 'en' },
    { text: '다리는', language: 'ko' },
  ]
  return expect(previous).toHaveFertilityBelow(4, corpus(rows), { groupBy: 'language', eachGroup: true })
})

const parallel = { en: 'The bridge was built of stone.', ko: '다리는 돌로 만들었다.' }
test('toHaveLanguageParityBelow passes', () => expect(tokenizer).toHaveLanguageParityBelow(2, parallel))
test('toHaveLanguageParityBelow: a costly language', () => expect(previous).toHaveLanguageParityBelow(2, parallel))

const snapshot = (...items) =>
  resolve(fileWith('ids.jsonl', jsonLines([{ snapshot: 'vitest-llm-data/tokens', version: 1 }, ...items])))
test('toMatchTokenSnapshot passes', () =>
  expect(tokenizer).toMatchTokenSnapshot('<|pad|>', snapshot({ text: '<|pad|>', ids: [0] })))
test('toMatchTokenSnapshot: ids and text', () =>
  expect(tokenizer).toMatchTokenSnapshot(
    ['<|pad|><|pad|>', 'new'],
    snapshot({ text: '<|pad|><|pad|>', ids: [0, 7] }, { text: 'old', ids: [1] }),
  ))

const quiz = dataset(`${SAMPLE}/questions.csv`)
test('toMatchRowSchema passes', () => expect(quiz).toMatchRowSchema(z.object({ question: z.string() })))
test('toMatchRowSchema: two fields, and mixed types', () =>
  expect([
    { lang: 'en', n: 9, tags: ['a'] },
    { lang: 'en', n: 'nine', tags: [] },
    { lang: 'ko', n: 1, tags: ['a', null] },
  ]).toMatchRowSchema(z.object({ n: z.number(), tags: z.array(z.string()) }), { groupBy: 'lang' }))

test('toHaveDatasetSize passes', () => expect(text).toHaveDatasetSize({ files: 2, rows: 42 }))
test('toHaveDatasetSize: rows and a share', () =>
  expect(quiz).toHaveDatasetSize({ rows: [10, 20], groupBy: 'topic', shares: { food: 0.5 } }))

test('toPassGopherRules passes', () =>
  expect(['The river rose in the night, and by morning the lower fields had gone to water.']).toPassGopherRules({
    minWords: 10,
    maxTop3Gram: false,
    maxTop4Gram: false,
  }))
test('toPassGopherRules: a stub', () => expect(['Page not found']).toPassGopherRules())

test('toHaveCleanText passes', () => expect(text).toHaveCleanText({ tokenizer }))
test('toHaveCleanText: every fault', () =>
  expect([
    { text: ' ' },
    { text: 'cut \ud83d' },
    { text: 'a\0b' },
    { text: 'a', turns: [{ say: 'done<|endoftext|>' }] },
    { text: 'caf\ufffd' },
    { text: 'cafÃ©' },
  ]).toHaveCleanText({ tokenizer }))

test('toHaveSoundContent passes', () => expect(text).toHaveSoundContent())
test('toHaveSoundContent: a loop, an error and reasoning that is cut off', () =>
  expect(
    ['At nine. '.repeat(50), 'Error: 429 Too Many Requests', '<think>It says'].map((output) => ({
      instruction: 'When?',
      output,
    })),
  ).toHaveSoundContent())

test('toHaveNoDuplicates passes', () => expect(text).toHaveNoDuplicates({ similarity: 0.8 }))
test('toHaveNoDuplicates: a file that is listed twice', () =>
  expect(dataset([`${SAMPLE}/questions.csv`, `${SAMPLE}/questions.csv`])).toHaveNoDuplicates())

test('toBeDisjointFrom passes', () => expect(text).toBeDisjointFrom(quiz))
test('toBeDisjointFrom: a question inside a document', () =>
  expect(['Quiz: how long should GREEN TEA be left to brew? Nobody knew.']).toBeDisjointFrom(quiz))

const asked = (options = {}, end = ' the ferry') =>
  tokenize([{ prompt: 'What leaves the island at seven?', completion: end }], {
    tokenizer,
    format: promptCompletion(options),
  })
test('toHaveSoundLossMask passes', () => expect(collate(asked())).toHaveSoundLossMask())
test('toHaveSoundLossMask: EOS masked as padding, and padding in the loss', async () => {
  const ids = await tokenizer.encode('The ferry leaves at seven.<|endoftext|><|endoftext|>')
  const attention = ids.map((_, i) => (i < ids.length - 1 ? 1 : 0))
  const batch = {
    input_ids: [ids, ids],
    attention_mask: [attention, attention],
    labels: [ids.map((id) => (id === 1 ? -100 : id)), ids],
  }
  await expect(batch).toHaveSoundLossMask({ tokenizer })
})

test('toSurviveTruncation passes', () => expect(asked({ maxLength: 32 })).toSurviveTruncation())
test('toSurviveTruncation: the ending', () =>
  expect(asked({ maxLength: 12 }, ' the ferry, in the morning')).toSurviveTruncation())

test('toMatchExamples passes', () => expect(collate(asked())).toMatchExamples(asked()))
test('toMatchExamples: other ids', () => expect(collate(asked({}, ' the train'))).toMatchExamples(asked()))

const prompts = (trained) =>
  resolve(
    fileWith(
      'prompts.jsonl',
      jsonLines([
        { snapshot: 'vitest-llm-data/prompts', version: 1 },
        { example: [{ masked: 'What leaves the island at seven?' }, { trained }] },
      ]),
    ),
  )
test('toMatchPromptSnapshot passes', () => expect(asked()).toMatchPromptSnapshot(prompts(' the ferry<|endoftext|>')))
test('toMatchPromptSnapshot: another ending', () => expect(asked()).toMatchPromptSnapshot(prompts(' the ferry')))

test('toHaveShiftConsistency passes', () => expect(packed).toHaveShiftConsistency())
test('toHaveShiftConsistency: shifted twice', () =>
  expect(packed.map(({ input_ids, targets }) => ({ input_ids, labels: targets }))).toHaveShiftConsistency())
test('toHaveShiftConsistency: not shifted', () =>
  expect(packed.take(1).map(({ input_ids }) => [input_ids, input_ids])).toHaveShiftConsistency())
test('toHaveShiftConsistency: another offset, and one wrong label', () =>
  expect({
    x: [
      [11, 12, 13, 14, 15],
      [21, 22, 23, 24, 25],
    ],
    y: [
      [13, 14, 15, 16, 17],
      [22, 23, 99, 25, 26],
    ],
  }).toHaveShiftConsistency())

test('toHaveBatchShape passes', () => expect(packed).toHaveBatchShape({ shape: [4, 32], dtype: 'int64' }))
test('toHaveBatchShape: shapes and dtypes', () =>
  expect([
    {
      input_ids: [
        [5, 6, 7],
        [5, 6],
      ],
    },
    {
      input_ids: [
        [5, 6, 7],
        [5, 6, 7],
      ],
      attention_mask: [
        [1, 1],
        [1, 1],
      ],
    },
    { input_ids: { data: new Float32Array(8), dims: [2, 4] } },
  ]).toHaveBatchShape({ shape: [2, 3] }))

test('toHaveTokenIdsInRange passes', () => expect(packed).toHaveTokenIdsInRange({ tokenizer }))
test('toHaveTokenIdsInRange: another tokenizer', () =>
  expect(packed.take(1)).toHaveTokenIdsInRange({ tokenizer: previous }))
test('toHaveTokenIdsInRange: 16 bits', () =>
  expect({ input_ids: [Uint16Array.of(5, 6)] }).toHaveTokenIdsInRange({ vocabularySize: 150_000 }))

test('toHaveSoundShards passes', () =>
  expect(shards(folderWith(megatron('a', [[5, 6, 1]])))).toHaveSoundShards({ tokenizer, documents: 1, tokens: 3 }))
test('toHaveSoundShards: faulty documents, and a shard that is cut off', () => {
  const cut = { ...megatron('b', [[5, 6, 1]]), 'b.bin': bytesOf([5, 6]) }
  const folder = folderWith({ ...megatron('a', [[5, 60_000, 1], [1], [5, 6, 7, 8, 9]]), ...cut })
  return expect(shards(folder)).toHaveSoundShards({ tokenizer })
})
test('toHaveSoundShards: 16 bits, no end token, and too few tokens', () =>
  expect(shards(fileWith('train.bin', bytesOf([5, 6, 7])), { dtype: 'uint16' })).toHaveSoundShards({
    vocabularySize: 150_000,
    eosId: 149_999,
    tokens: 1000,
  }))

test('toHavePackingEfficiencyAbove passes', () => expect(packed).toHavePackingEfficiencyAbove(0.99, { tokenizer }))
test('toHavePackingEfficiencyAbove: padded', () =>
  expect({
    input_ids: [
      [5, 6, 7, 1],
      [5, 1, 0, 0],
      [1, 0, 0, 0],
    ],
  }).toHavePackingEfficiencyAbove(0.9, { tokenizer }))

test('toHaveEosRatioWithin passes', () => expect(packed).toHaveEosRatioWithin([0.01, 0.05], { tokenizer }))
test('toHaveEosRatioWithin: none', () =>
  expect({ input_ids: [[5, 6, 7, 8]] }).toHaveEosRatioWithin([0.01, 0.05], { tokenizer }))
test('toHaveEosRatioWithin: appended twice', () =>
  expect({ input_ids: [[5, 6, 1, 1]] }).toHaveEosRatioWithin([0.01, 0.3], { tokenizer }))

const twoDocuments = { input_ids: [[5, 6, 1, 7, 8, 1]], position_ids: [[0, 1, 2, 0, 1, 2]] }
test('toKeepDocumentsApart passes', () => expect(twoDocuments).toKeepDocumentsApart({ tokenizer }))
test('toKeepDocumentsApart: positions run on', () =>
  expect({ ...twoDocuments, position_ids: [[0, 1, 2, 3, 4, 5]] }).toKeepDocumentsApart({ tokenizer }))
test('toKeepDocumentsApart: other lengths, and a label across', () =>
  expect([
    { ...twoDocuments, seq_lengths: [[2, 4]] },
    { ...twoDocuments, labels: twoDocuments.input_ids },
  ]).toKeepDocumentsApart())

test('toHaveNoRepeatedSequences passes', () => expect(packed).toHaveNoRepeatedSequences())
test('toHaveNoRepeatedSequences: two workers', () =>
  expect([5, 5, 6, 6].map((id) => ({ input_ids: [[id, 7, 8]] }))).toHaveNoRepeatedSequences())
test('toHaveNoRepeatedSequences: two ranks', () =>
  expect([() => [twoDocuments], () => [twoDocuments]]).toHaveNoRepeatedSequences())

// The figures are orders of magnitude from what any machine reaches, so these do not depend on its speed.
async function* slowLoader() {
  for (let i = 0; i < 25; i++) {
    if (i > 0) await sleep(20)
    yield { input_ids: [[5, 6, 7, 0]], attention_mask: [[1, 1, 1, 0]] }
  }
}
test('toSustainThroughput passes', () => expect(packed).toSustainThroughput(1))
test('toSustainThroughput on a tokenizer passes', () => expect(tokenizer).toSustainThroughput(1, { on: text }))
test('toSustainThroughput: a slow loader', () => expect(slowLoader).toSustainThroughput(80_000))
test('toKeepUpWith passes', () => expect(packed).toKeepUpWith({ stepMs: 10_000 }))
test('toKeepUpWith: a slow loader', () => expect(slowLoader).toKeepUpWith({ stepMs: 0.6 }, { margin: 0.2 }))
test('toKeepUpWith: a stall', () =>
  expect(async function* () {
    for (let i = 0; i < 10; i++) yield sleep(i === 6 ? 510 : 0, { input_ids: [[5, 6, 7]] })
  }).toKeepUpWith({ stepMs: 500 }, { prefetch: 1 }))
test('toSustainThroughput: a slow tokenizer', () => expect(tokenizer).toSustainThroughput(1e12, { on: text }))

const asks = { role: 'user', content: 'Is it raining in Oslo?' }
const answers = { role: 'assistant', content: 'No.' }
test('toBeWellFormedConversations passes', () =>
  expect([{ messages: [asks, answers] }]).toBeWellFormedConversations({ tokenizer }))
test('toBeWellFormedConversations: roles and content', () =>
  expect([
    { messages: [asks, { role: 'gpt', content: 'No.' }] },
    { messages: [asks, asks, answers] },
    { messages: [asks, { role: 'assistant', content: ' ' }, asks] },
    { messages: [asks] },
  ]).toBeWellFormedConversations())
test('toBeWellFormedConversations: tools', () => {
  const tools = [{ type: 'function', function: { name: 'weather', parameters: { properties: { city: {} } } } }]
  const calls = { role: 'assistant', tool_calls: [{ function: { name: 'weather', arguments: '{"town": "Oslo"}' } }] }
  return expect([
    { tools, messages: [asks, calls] },
    { tools, messages: [asks, { role: 'tool', content: 'dry' }, answers] },
  ]).toBeWellFormedConversations()
})
test('toBeWellFormedConversations: broken chains', () => {
  const table = 'id,parent_id,prompt,answer\n1,2,Hi,Hello\n2,1,Bye,Bye\n3,9,And?,No\n3,,Why?,So\n4,,Who?,\n'
  return expect(conversations(fileWith('rounds.csv', table))).toBeWellFormedConversations()
})
const retrieved = questions(`${SAMPLE}/qa/questions.jsonl`, { neighborSource: 'retrieved' })
test('toHaveAnswerRecallAbove passes', () => expect(retrieved).toHaveAnswerRecallAbove(0.9, { k: 2 }))
test('toHaveAnswerRecallAbove: ranked too low', () =>
  expect(retrieved).toHaveAnswerRecallAbove(0.9, { tokenizer, groupBy: 'topic' }))
test('toHaveAnswerRecallAbove: no passages', () =>
  expect(questions(`${SAMPLE}/qa/questions.jsonl`)).toHaveAnswerRecallAbove(0.9))
const span = (start) => [
  { question: 'Where?', context: '😀😀 To Oban', answers: { text: ['Oban'], answer_start: [start] } },
]
test('toHaveAnswersAtOffsets passes', () => expect(questions(span(6))).toHaveAnswersAtOffsets())
test('toHaveAnswersAtOffsets: counted in JavaScript', () => expect(questions(span(8))).toHaveAnswersAtOffsets())
const sums = [
  { prompt: 'Two and two?', answer: '4' },
  { prompt: 'Six and one?', answer: '7' },
]
test('toBeSoundPrompts passes', () => expect(sums).toBeSoundPrompts({ tokenizer, maxLength: 20 }))
test('toBeSoundPrompts: empty, conflicting and long', () =>
  expect([...sums, { ...sums[0], answer: '5' }, { prompt: 'And one? '.repeat(9), answer: '' }]).toBeSoundPrompts({
    tokenizer,
    maxLength: 20,
  }))
const triplet = { anchor: 'who keeps the light', positive: 'Ada keeps it.', negative: 'Goats eat thistles.' }
test('toBeSoundTriplets passes', () => expect([triplet]).toBeSoundTriplets())
test('toBeSoundTriplets: a false negative, and an id in front', () =>
  expect([{ id: 1, ...triplet, negative: 'ADA keeps it. ' }]).toBeSoundTriplets())
const judged = predictions(`${SAMPLE}/predictions/answers.jsonl`)
test('toScoreAbove passes', () => expect(judged).toScoreAbove(0.6))
test('toScoreAbove: too low', () => expect(judged).toScoreAbove(0.8, { groupBy: 'topic' }))
test('toScoreAbove: a row without a score', () =>
  expect(predictions([{ prediction: 'Yes.', bleu: 0.4 }])).toScoreAbove(0.3))
const noDrafts = defineCheck({
  name: 'no drafts',
  faults: { draft: { cause: 'A draft was exported.', fix: 'Finish it, or drop the row.' } },
  visit: (row, flag) => row.text.includes('TODO') && flag('draft'),
})
test('toPassCheck passes', () => expect(dataset(`${SAMPLE}/en.jsonl`)).toPassCheck(noDrafts))
test('toPassCheck: a row is flagged', () => expect([{ text: 'Done.' }, { text: 'TODO: write' }]).toPassCheck(noDrafts))
const pairs = preferencePairs(`${SAMPLE}/preference/pairs.jsonl`)
test('toBeValidPreferencePairs passes', () => expect(pairs).toBeValidPreferencePairs())
test('toBeValidPreferencePairs: raw rows', () =>
  expect([
    { prompt: 'Name a fruit.', chosen: 'A pear.', rejected: 'A brick.' },
    { prompt: 'Name a tree.', chosen: 'An oak.', rejected: 'An oak.' },
    { prompt: 'Name a bird.', chosen: 'A wren.', rejected: ' ' },
    { prompt: 'Name a fruit.', chosen: 'A brick.', rejected: 'A pear.' },
  ]).toBeValidPreferencePairs())
test('toBeValidPreferencePairs: the prompt twice, and a cut', () =>
  expect(tokenize(pairs.take(2), { tokenizer, format: markerChat({ maxLength: 24 }) })).toBeValidPreferencePairs())
test('toBeValidPreferencePairs: a batch with its rows out of step', () =>
  expect({
    input_ids: [
      [5, 6, 40, 1],
      [5, 7, 41, 1],
    ],
    completion_mask: [
      [0, 0, 1, 1],
      [0, 0, 1, 1],
    ],
  }).toBeValidPreferencePairs())
const chatMl = `{% for m in messages %}{{ m.role }}: {{ m.content }}<|endoftext|>\n{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}`
const ferry = [
  {
    messages: [
      { role: 'system', content: 'You work at the harbour office.' },
      { role: 'user', content: 'When does the ferry leave?' },
      { role: 'assistant', content: 'At six.' },
    ],
  },
]
test('toHaveSoundChatTemplate passes', () => expect(tokenizer).toHaveSoundChatTemplate({ template: chatMl, on: ferry }))
test('toHaveSoundChatTemplate: the wrong stop token, and no system message', () =>
  expect(tokenizer).toHaveSoundChatTemplate({
    template: chatMl.replace('<|endoftext|>', '<|pad|>').replace('in messages', `in messages if m.role != 'system'`),
    on: ferry,
  }))
test('toHaveSoundChatTemplate: an open turn, on the probes', () =>
  expect(tokenizer).toHaveSoundChatTemplate({ template: chatMl.replace('add_generation_prompt', 'true') }))
const notes = [
  'The ferry leaves at six,\nand is back by nine.',
  'The library opens at ten on weekdays.',
  'Bread takes flour, water, salt and a night of waiting.',
  'The clock in the square is four minutes fast.',
]
const idsOf = (texts) =>
  Promise.all(texts.map(async (each) => ({ input_ids: [...(await tokenizer.encode(each)), tokenizer.special.eos!] })))
test('toMatchSource passes', async () => expect(await idsOf(notes.toReversed())).toMatchSource(notes, { tokenizer }))
test('toMatchSource: rows that are changed, cut, lost and repeated', async () =>
  expect(
    await idsOf([
      notes[0]!.replace('\n', ' '),
      notes[2]!.slice(0, 30),
      notes[3],
      notes[3],
      'Quiz: which bird can fly backwards?',
    ]),
  ).toMatchSource(notes, { tokenizer }))

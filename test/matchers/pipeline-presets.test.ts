import { describe, expect, test } from 'vitest'
import {
  batches,
  chatTemplate,
  collate,
  conversations,
  corpus,
  loadTokenizer,
  markerChat,
  shards,
  tokenize,
} from 'vitest-llm-data'
import { chatSuite } from '../../dist/src/suites/chat.js'
import { preferenceSuite } from '../../dist/src/suites/preference.js'
import { pretrainingSuite } from '../../dist/src/suites/pretraining.js'
import { collect, fileWith, folderWith, has, python, SAMPLE } from '../support/index.ts'
import * as trainer from '../support/pipeline.ts'
import { checksOf, runSuite } from '../support/run-suite.ts'

const { chatIds, chats, documentIds, documents, groups, mixed, packed, padded, saved, say, tokenizer, windows } =
  trainer
const data = conversations(saved(chats))
const rows = await chatIds(chats)
const notPassed = async (suite) => (await checksOf(suite)).filter((line) => !/ (passed|skipped)$/.test(line))
const chatWith = (loader, more = {}) => chatSuite({ data, tokenizer, loader, ...more })
const findingsOf = async (suite, name) =>
  (await runSuite(suite)).find((check) => check.name === name)!.reports[0]!.findings

describe('describeChatData with a loader', () => {
  test('reads it once, and the data too, for all checks', async () => {
    const reads = { loader: 0, data: 0 }
    const loader = () => (reads.loader++, packed(mixed(rows)))
    const checks = await checksOf(chatSuite({ data: () => (reads.data++, chats), tokenizer, loader }))
    expect(checks.filter((line) => !line.startsWith('truncation'))).toEqual(
      [
        'conversations',
        'text',
        'content',
        'template',
        'lossMask',
        'source',
        'shape',
        'idRange',
        'shift',
        'repeats',
        'boundaries',
      ].map((name) => `${name} passed`),
    )
    expect(reads).toEqual({ loader: 1, data: 1 })
  })

  test('judges boundaries only if rows are packed, and padding only by a given share', async () => {
    expect(await checksOf(chatWith(padded(rows)))).toContain('boundaries skipped')
    expect(await notPassed(chatWith(padded(rows), { checks: { packing: { above: 0.99 } } }))).toEqual([
      'packing failed packing-efficiency',
    ])
    const unmarked = packed(rows).map(({ input_ids, labels }) => ({ input_ids, labels }))
    expect(await notPassed(chatWith(unmarked))).toEqual(['boundaries failed packing-leak'])
  })

  test('takes from the format what is meant to be trained', async () => {
    const all = padded(rows.map(({ input_ids }) => ({ input_ids, labels: input_ids })))
    expect(await notPassed(chatWith(all))).toEqual(['lossMask failed prompt-in-loss'])
    expect(await notPassed(chatWith(all, { format: chatTemplate({ trainOn: 'all' }) }))).toEqual([])
  })

  test('names the line of each faulty conversation in a packed row', async () => {
    const unmasked = rows.map((row, i) =>
      i === 11 || i === 13 ? { ...row, labels: row.input_ids.with(0, -100) } : row,
    )
    const [{ code, cases }] = await findingsOf(chatWith(packed(unmasked)), 'lossMask')
    expect([code, ...cases.map(({ location }) => [location.line, location.batch])]).toEqual([
      'prompt-in-loss',
      [12, 2],
      [14, 2],
    ])
  })

  test('finds an empty turn that a generation prompt leaves', async () => {
    const open = await chatIds(chats.map(({ messages }) => ({ messages: [...messages, say('assistant', '')] })))
    const closed = open.map(({ input_ids, labels }) => ({
      input_ids: input_ids.slice(0, -1),
      labels: labels.slice(0, -1),
    }))
    expect(await notPassed(chatWith(padded(closed)))).toEqual(['lossMask failed generation-prompt-in-training-text'])
  })

  test('takes the repeats of the source and of an endless loader for none', async () => {
    expect(
      await notPassed(chatSuite({ data: [...chats, chats[0]], tokenizer, loader: padded([...rows, rows[0]]) })),
    ).toEqual([])
    function* endless() {
      for (;;) yield* padded(mixed(rows))
    }
    expect(await notPassed(chatWith(endless))).toEqual([])
    expect(await notPassed(chatWith(padded([...rows, rows[0]])))).toEqual([
      'source failed row-repeated',
      'repeats failed repeated-sequence',
    ])
  })

  test('says which of two loaders a fault is in', async () => {
    const twice = rows.slice(0, 5).map(({ input_ids, labels }) => ({ input_ids, labels: [...labels.slice(1), -100] }))
    const [{ cases }] = await findingsOf(chatWith([padded(rows.slice(5)), padded(twice)]), 'shift')
    expect(cases[0]!.location).toMatchObject({ line: 1, loader: 1, batch: 0, row: 0 })
  })

  test('needs a tokenizer', () =>
    expect(() => chatSuite({ data, loader: [] })).toThrow('a loader needs the option tokenizer'))

  test.skipIf(!has.slow)('takes a dataset that save_to_disk wrote, as axolotl and LLaMA-Factory do', async () => {
    const folder = folderWith()
    const prepared = rows.map((row) => ({ ...row, attention_mask: row.labels.map(() => 1) }))
    await python(
      `from datasets import Dataset, DatasetDict
rows = data['rows']
Dataset.from_list(rows).save_to_disk(data['folder'] + '/one')
DatasetDict(train=Dataset.from_list(rows[5:]), validation=Dataset.from_list(rows[:5])).save_to_disk(data['folder'] + '/two')
result = None`,
      { folder, rows: prepared },
    )
    const splits = ['train', 'validation'].map((split) => batches(`${folder}/two`, { split }))
    expect(await notPassed(chatWith(batches(`${folder}/one`)))).toEqual([])
    expect(await notPassed(chatWith(splits))).toEqual([])
    expect(await notPassed(chatWith(splits[0]))).toEqual(['source failed row-missing'])
  })
})

test('describePreferenceData matches its loader', async () => {
  const pairs = documents.slice(0, 9).map((text, i) => ({
    prompt: [say('user', `Note ${i}, please.`)],
    chosen: [say('assistant', i % 2 ? text : `Note ${i} is here.`)],
    rejected: [say('assistant', i % 2 ? `There is no note ${i}.` : text)],
  }))
  const suiteOf = async (given) => {
    const loader = await collect(collate(tokenize(given, { tokenizer, format: chatTemplate() }), { batchSize: 4 }))
    return preferenceSuite({ data: pairs, tokenizer, loader })
  }
  expect(await notPassed(await suiteOf(mixed(pairs)))).toEqual([])
  const format = markerChat({ maxLength: 512 })
  const withMarkers = await loadTokenizer(`${SAMPLE}/tokenizer`, {
    addTokens: ['<|user|>', '<|assistant|>', '<|end|>'],
  })
  const apart = await collect(collate(tokenize(pairs, { tokenizer: withMarkers, format }), { batchSize: 4 }))
  const checks = await checksOf(preferenceSuite({ data: pairs, tokenizer: withMarkers, format, loader: apart }))
  expect(checks).toEqual(expect.arrayContaining(['source passed', 'shape skipped']))
  const swapped = pairs.map((pair) => ({ ...pair, chosen: pair.rejected, rejected: pair.chosen }))
  expect(await notPassed(await suiteOf(swapped))).toEqual(['source failed row-changed'])
})

describe('describePretraining', async () => {
  const source = corpus(saved(documents.map((text) => ({ text }))))
  const ids = await documentIds(documents)
  const stored = (some) =>
    shards(fileWith('0.bin', Buffer.from(Uint16Array.from(some.flat()).buffer)), { dtype: 'uint16' })
  const causal = (some) =>
    groups(mixed(windows(some, 64).slice(0, -1)), 4)
      .map((four) => four.map(({ input_ids }) => input_ids))
      .map((input_ids) => ({ input_ids, labels: input_ids }))

  test('matches shards and a loader to the source, which is the corpus too', async () => {
    const checks = await checksOf(pretrainingSuite({ tokenizer, source, shards: stored(ids), loader: causal(ids) }))
    expect(checks).toEqual(expect.arrayContaining(['roundTrip passed', 'shards passed', 'boundaries skipped']))
    expect(checks.filter((line) => line.includes('failed'))).toEqual([])
    expect(await notPassed(pretrainingSuite({ tokenizer, source, shards: stored(ids.slice(1)) }))).toEqual([
      'source failed row-missing',
    ])
    expect(await notPassed(pretrainingSuite({ tokenizer, source, loader: causal(ids.slice(9)) }))).toEqual([
      expect.stringMatching(/^source failed row-missing/),
    ])
  })

  test('without a source, finds a shard that is there twice by its rows', async () => {
    const bytes = Buffer.from(Uint16Array.from(ids.flat()).buffer)
    const twice = shards(folderWith({ '0.bin': bytes, '1.bin': bytes }), { dtype: 'uint16', sequenceLength: 64 })
    expect(await notPassed(pretrainingSuite({ tokenizer, shards: twice }))).toEqual([
      'repeats failed repeated-sequence',
    ])
    expect(await checksOf(pretrainingSuite({ tokenizer, shards: stored(ids.slice(0, 2)) }))).toEqual([
      'shards passed',
      'repeats skipped',
    ])
  })

  test('refuses a source that nothing is matched to', () =>
    expect(() => pretrainingSuite({ tokenizer, source })).toThrow('Give one of those'))
})

import { spawn } from 'node:child_process'
import { statSync } from 'node:fs'
import { text as readAll } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { compareTokenizers, corpus, dataset, loadTokenizer, measureTokenizer, ray, shards } from 'vitest-llm-data'
import { describePretraining, describeTokenizerRelease } from 'vitest-llm-data/presets'
import { unpackError } from '../../src/run/ray/protocol.ts'
import { VERSION } from '../../src/core/version.ts'
import { Units } from '../../src/tokenizers/statistics/units.ts'
import { editedTokenizer, failure, fileWith, folderWith, has, jsonLines, SAMPLE } from '../support/index.ts'
import { faultyShards, reportOf, ROWS, unevenCorpus } from './data.ts'

/** Gives each task to the worker script, as Ray would. */
function workers(change = (order) => order) {
  return {
    description: 'workers',
    files: [] as string[],
    async *run(tasks) {
      for (const task of tasks) {
        this.files.push(task.name)
        const order = { ...task, version: VERSION, sizes: task.paths.map((path) => statSync(path).size) }
        const child = spawn(process.execPath, ['dist/src/run/ray/worker.js', 'the node'])
        child.stdin.write(`${JSON.stringify(change(order))}\n`)
        const answer = JSON.parse(await readAll(child.stdout))
        if (answer.error) throw unpackError(answer.error)
        yield answer.result
      }
    },
  }
}

const executor = workers()
const uncased = await loadTokenizer(`${SAMPLE}/uncased`, { addTokens: ['☃'], name: 'mine' })
const folder = unevenCorpus()
const oneFile = `${folder}/test-0.jsonl`

test('every report from merged files is the one from a single pass', async ({ task }) => {
  const reports = async (options) => {
    const text = corpus(folder, { split: 'train', expect: { files: 4, rows: ROWS } })
    const grouped = { ...options, groupBy: 'source' }
    return {
      roundTrip: await reportOf(task, expect(uncased).toRoundTrip(text, { ...grouped, minByteFidelity: 1 })),
      causes: await reportOf(task, expect(uncased).toRoundTrip(text, grouped)),
      byFile: await reportOf(task, expect(uncased).toHaveFertilityBelow(1, text, options)),
      length: await reportOf(task, expect(uncased).toHaveCharactersPerTokenWithin([8, 9], text, grouped)),
      unknown: await reportOf(task, expect(uncased).toHaveNoUnknownTokens(text, grouped)),
      metrics: await measureTokenizer(uncased, text, options),
    }
  }
  const local = await reports({})
  expect(local.metrics.documents).toBe(ROWS)
  expect(local.unknown.findings[0].cases).toHaveLength(3)
  expect(local.causes.findings.at(-1).summary).toBe('1 file without any data: train-1.jsonl')
  expect(JSON.stringify(await reports({ executor }))).toBe(JSON.stringify(local))
})

test('merged units are those that the bootstrap gets from a single pass', () => {
  const zero = { exact: 0, unknownTokens: 0, words: 0, characters: 0, bytes: 0, byteEdits: 0, characterEdits: 0 }
  const [whole, merged] = [new Units(), new Units()]
  let tokens = 0
  for (const size of [3, 0, 4090, 9000, 1, 4096]) {
    const part = new Units()
    for (let i = 0; i < size; i++, tokens++) for (const units of [whole, part]) units.add({ ...zero, tokens })
    merged.merge(part.partial())
    expect(JSON.stringify(merged.all)).toBe(JSON.stringify(whole.all))
  }
})

test.skipIf(!has.slow)('a gate with a bootstrap gives the same report', async () => {
  const compare = async (options) => {
    const gate = {
      against: { other: `${SAMPLE}/tokenizer` },
      on: { all: corpus(`${folder}/train-[23]*`) },
      confidence: 0.9,
      repeats: 1,
    }
    const report = await compareTokenizers(uncased, { ...gate, ...options })
    return JSON.stringify(
      report,
      (key, value) => (/throughput|seconds|created|generated/i.test(key) ? undefined : value),
      1,
    )
  }
  const counted = workers()
  expect(await compare({ executor: counted })).toBe(await compare({}))
  expect(counted.files).toHaveLength(4)
})

test('parity gives the same report', async ({ task }) => {
  const languages = { en: corpus(`${SAMPLE}/en.jsonl`), ko: corpus(`${SAMPLE}/ko.jsonl`) }
  const check = (options) => reportOf(task, expect(uncased).toHaveLanguageParityBelow(1, languages, options))
  const counted = workers()
  expect(await check({ executor: counted })).toEqual(await check({}))
  expect(counted.files).toHaveLength(2)
})

describe('presets', () => {
  const counted = workers()
  const options = { tokenizer: `${SAMPLE}/tokenizer`, executor: counted }
  const file = fileWith('a.jsonl', jsonLines([{ text: ' ' }, ...Array.from({ length: 1001 }, () => ({ text: 'a b' }))]))
  describePretraining({ ...options, corpus: corpus(file) })
  describeTokenizerRelease({ ...options, on: corpus(`${SAMPLE}/en.jsonl`), checks: { template: false } })

  describe('afterwards', () => {
    test('they sent their files, and all that is not blank was checked', ({ task }) => {
      expect(counted.files).toEqual([file, `${SAMPLE}/en.jsonl`])
      const [pretraining] = task.suite!.suite!.tasks as { tasks }[]
      const checked = pretraining!.tasks.flatMap(({ meta }) => meta.llmData ?? []).map((report) => report.checked)
      expect(checked).toEqual([1001, 1001, 1001, 1001])
    })
  })
})

test('shards give the same report', async ({ task }) => {
  const source = shards(faultyShards())
  const check = (options) =>
    reportOf(task, expect(source).toHaveSoundShards({ vocabularySize: 100, eosId: 0, ...options }))
  const local = await check({})
  expect(local.findings.length).toBeGreaterThan(2)
  expect(await check({ executor })).toEqual(local)
})

describe('bad input gives the same error', () => {
  const good = jsonLines([{ text: 'a secret' }])
  test.for([
    ['a broken row', { 'a.jsonl': good, 'b.jsonl': `${good}{"text": secret}\n` }, {}, {}, 'b.jsonl:2'],
    ['under redact', { 'a.jsonl': `${good}{"secret": 1}\n` }, {}, { redact: true }, /^(?![^]*secret).*a\.jsonl:2/],
    ['no rows', { 'a.jsonl': '' }, {}, {}, 'not one document'],
    ['too few rows', { 'a.jsonl': good }, { expect: { rows: 2 } }, {}, 'expect.rows is 2'],
    ['too few files', { 'a.jsonl': good }, { expect: { files: 2 } }, {}, 'expect.files is 2'],
    ['no column to group by', { 'a.jsonl': good }, {}, { groupBy: 'source' }, 'no column "source"'],
  ] as const)('%s', async ([, files, reading, options, pattern]) => {
    const text = corpus(`${folderWith(files)}/*.jsonl`, reading)
    const local = await failure(expect(uncased).toRoundTrip(text, options))
    expect(local).toMatch(pattern)
    expect(await failure(expect(uncased).toRoundTrip(text, { ...options, executor }))).toBe(local)
  })
})

describe('a node that differs is named', () => {
  const withSource = (source) => (order) => ({
    ...order,
    input: { ...order.input, tokenizers: order.input.tokenizers.map(([number, own]) => [number, { ...own, source }]) },
  })
  const edited = editedTokenizer((definition) => (definition.normalizer = null), `${SAMPLE}/uncased`)
  test.for([
    ['version', (order) => ({ ...order, version: '0.0.1' }), `is at ${VERSION} on the node, and at 0.0.1 here`],
    ['no file', (order) => ({ ...order, paths: ['gone.jsonl'] }), 'gone.jsonl cannot be found on the node'],
    ['another file', (order) => ({ ...order, sizes: [1] }), 'bytes on the node, and 1 byte here'],
    ['no tokenizer', withSource('gone.json'), 'The tokenizer cannot be loaded on the node. gone.json: There is no'],
    ['another tokenizer', withSource(edited), 'mine on the node is not the one that was loaded here'],
  ] as const)('%s', async ([, change, message]) => {
    expect(await failure(measureTokenizer(uncased, corpus(oneFile), { executor: workers(change) }))).toContain(message)
  })
})

test('what cannot leave this process is refused with its reason', async () => {
  const refusal = (text, tokenizer: object = uncased, options = {}) =>
    failure(measureTokenizer(tokenizer as never, text, { executor, ...options }))
  const text = corpus(oneFile)
  expect([
    await refusal(corpus(oneFile, { text: (row) => row.text })),
    await refusal(text.filter(Boolean).take(Infinity)),
    await refusal(text.map(String)),
    await refusal(text.take(5)),
    await refusal(text.sample(5)),
    await refusal(['some text']),
    await refusal(corpus([{ text: 'a' }])),
    await refusal(corpus(dataset(oneFile).filter(Boolean))),
    await refusal(text, { encode: () => [1], decode: () => '' }),
    await refusal(text, uncased, { repeats: 2 }),
    await refusal(text, uncased, { executor: 'ray' }),
    await failure(() => ray({ address: 'local' })),
  ]).toMatchInlineSnapshot(`
    [
      "The executor cannot read <tmp>/test-0.jsonl: the function in the option text exists only in this process. Name a column, or leave executor out.",
      "The executor cannot read <tmp>/test-0.jsonl (filtered): the function of a filter or a map exists only in this process. Write its result to files, or leave executor out.",
      "The executor cannot read <tmp>/test-0.jsonl (mapped): the function of a filter or a map exists only in this process. Write its result to files, or leave executor out.",
      "The executor cannot read <tmp>/test-0.jsonl (first 5): take and sample count across files, and each file is read by itself. Name fewer files, or leave executor out.",
      "The executor cannot read <tmp>/test-0.jsonl (sample of 5 with seed 0): take and sample count across files, and each file is read by itself. Name fewer files, or leave executor out.",
      "The executor cannot read an array: it is not read from files, and the nodes read only files. Give a path, as in dataset('path'), or leave executor out.",
      "The executor cannot read an array: it is not read from files, and the nodes read only files. Give a path, as in dataset('path'), or leave executor out.",
      "The executor cannot read <tmp>/test-0.jsonl (filtered): the function of a filter or a map exists only in this process. Write its result to files, or leave executor out.",
      "The executor cannot run the tokenizer custom: it is an object, whose functions exist only in this process. Give its file to loadTokenizer, or leave executor out.",
      "measureTokenizer: repeats times this machine, so it cannot be given with executor.",
      "measureTokenizer: executor must be what ray({ address }) returns, but is "ray".",
      "ray: address must be 'host:port' or 'auto', but is "local".",
    ]
  `)
})

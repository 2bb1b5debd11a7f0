// Compiled by types.test.ts against the built package, and never run.
import { expectTypeOf } from 'expect-type'
import { expect } from 'vitest'
import {
  batches,
  corpus,
  dataset,
  defineCheck,
  loadTokenizer,
  onnxModel,
  pythonModel,
  measureTokenizer,
  pack,
  shards,
  type Handle,
  type Tokenizer,
} from 'vitest-llm-data'
import { describePretraining } from 'vitest-llm-data/presets'
import 'vitest-llm-data/setup'
import { z } from 'zod'

const tokenizer = await loadTokenizer('a')
const text = corpus('a')
const loader = pack(text, { tokenizer, sequenceLength: 8 })
const batch = { input_ids: [[1]], labels: [[1]] }

expectTypeOf(tokenizer).toEqualTypeOf<Tokenizer>()
expectTypeOf(text.take(1).filter(Boolean)).toEqualTypeOf<Handle<string>>()
expectTypeOf(text.map((each) => Promise.resolve(each.length))).toEqualTypeOf<Handle<number>>()
expectTypeOf(dataset('a')).toEqualTypeOf<Handle<Record<string, unknown>>>()
expectTypeOf(dataset([{ n: 1 }])).toEqualTypeOf<Handle<{ n: number }>>()
expectTypeOf(batches([batch])).toEqualTypeOf<Handle<typeof batch>>()
expectTypeOf((await measureTokenizer(tokenizer, text)).fertility).toBeNumber()
expectTypeOf(expect(tokenizer).toRoundTrip(text)).toEqualTypeOf<Promise<void>>()

corpus<{ question: string }>('a', { text: (row) => row.question.trim() })
corpus('a', { text: (row) => row.question })
corpus([{ body: 'a' }], { text: (row) => row.body })
await expect(tokenizer).not.toRoundTrip(['a'], { allow: ['round-trip-whitespace'], tolerate: { 'round-trip': 0.1 } })
await expect.soft({ encode: (each: string) => [each.length], decode: () => '' }).toHaveFertilityBelow(2, 'a')
await expect(Promise.resolve(tokenizer)).resolves.toRoundTrip(text)
await expect(tokenizer).toRankFirst({
  against: { a: 'a', b: tokenizer, c: { source: 'c', unk: 0 } },
  on: { text, b: { text, role: 'audit' } },
})
await expect(tokenizer).toSustainThroughput(1, { on: text })
await expect(loader).toSustainThroughput(1)
await expect(await onnxModel('a.onnx')).toSustainThroughput(1, { batchSizes: [1] })
await expect(await pythonModel('a.py:b', { device: 'cuda:1' })).toTrainSoundlyOn(loader, { batches: 1 })
await expect(await pythonModel('a.py:b')).toSustainThroughput(1, { mode: 'forward' })
// @ts-expect-error: an ONNX model has no loss
await expect(await onnxModel('a.onnx')).toTrainSoundlyOn(loader)
await expect(loader).toKeepUpWith(await onnxModel('a.onnx'), { margin: 0.2 })
// @ts-expect-error the loader comes first
await expect(await onnxModel('a.onnx')).toKeepUpWith({ stepMs: 1 })
await expect(function* () {
  yield batch
}).toSustainThroughput(1, { batches: 5 })
await expect(batch).toHaveShiftConsistency()
await expect([batch]).toHaveBatchShape({ shape: [null, 1], dtype: 'int64' })
await expect([[[1]], [[2]]]).toHaveTokenIdsInRange({ vocabularySize: 3 })
await expect(shards('data')).toHaveSoundShards({ vocabularySize: 3, eosId: null })
await expect(JSON.parse('{}')).toHaveShiftConsistency()
await expect(JSON.parse('{}')).toRoundTrip(text)
await expect(['{}'].map((line) => JSON.parse(line))).toHaveShiftConsistency()
await expect(text.map((line) => JSON.parse(line))).toHaveShiftConsistency()
describePretraining({
  tokenizer,
  corpus: text,
  loader,
  checks: { shift: false, fertility: { below: 2, strict: true } },
})

await expect(tokenizer).toBeCompatibleWith({ source: 'a', eos: 0 }, { on: text })
await expect(tokenizer).toHaveLanguageParityBelow(2, { en: text, ko: 'b' }, { reference: 'ko' })

const schema = z.object({ text: z.string(), score: z.coerce.number() })
expectTypeOf(dataset('a', { schema })).toEqualTypeOf<Handle<{ text: string; score: number }>>()
await expect(dataset('a')).toMatchRowSchema(schema, { groupBy: 'lang' })
await expect(text).toBeDisjointFrom(dataset('a'), { by: 'question' })

// @ts-expect-error a path is no rows
await expect('a.jsonl').toHaveCleanText()
// @ts-expect-error a plain object is no schema
await expect(dataset('a')).toMatchRowSchema({ text: 'string' })
// @ts-expect-error a range has two ends
await expect(dataset('a')).toHaveDatasetSize({ rows: [1] })
// @ts-expect-error a corpus is no tokenizer
await expect(tokenizer).toBeCompatibleWith(text)
// @ts-expect-error the file is needed
await expect(tokenizer).toMatchTokenSnapshot(text)
// @ts-expect-error no such option
await expect(tokenizer).toHaveSoundVocabulary({ size: 1 })
// @ts-expect-error a number is no tokenizer
await expect(42).toRoundTrip(text)
// @ts-expect-error nor is its promise
await expect(loadTokenizer('a')).not.toRoundTrip(text)
// @ts-expect-error subject and text are swapped
await expect(text).toHaveNoUnknownTokens(text)
// @ts-expect-error rows are no text
await expect(tokenizer).toRoundTrip(dataset('a'))
// @ts-expect-error the arguments are swapped
await expect(tokenizer).toHaveFertilityBelow(text, 2)
// @ts-expect-error a range has two ends
await expect(tokenizer).toHaveCharactersPerTokenWithin([1], text)
// @ts-expect-error no such option
await expect(tokenizer).toEncodeDeterministically(text, { times: 2 })
// @ts-expect-error no such code
await expect(tokenizer).toRoundTrip(text, { allow: ['roundtrip'] })
// @ts-expect-error no such metric
await expect(tokenizer).toRankFirst({ against: { a: 'a' }, on: { text }, by: ['words'] })
// @ts-expect-error a tokenizer is no batch
await expect(tokenizer).toHaveShiftConsistency()
// @ts-expect-error nor is a corpus
await expect(text).toHavePackingEfficiencyAbove(0.9)
// @ts-expect-error nor is a path
await expect('a.jsonl').toHaveEosRatioWithin([0, 1])
// @ts-expect-error no such convention
await expect(batch).toHaveShiftConsistency({ convention: 'next' })
// @ts-expect-error no such dtype
await expect(batch).toHaveBatchShape({ dtype: 'long' })
// @ts-expect-error the vocabulary is needed
await expect(batch).toHaveTokenIdsInRange({})
// @ts-expect-error the EOS id is needed
await expect(shards('data')).toHaveSoundShards({ vocabularySize: 3 })
// @ts-expect-error batches in memory cannot be timed
await expect([batch]).toSustainThroughput(1)
// @ts-expect-error a tokenizer needs text
await expect(tokenizer).toSustainThroughput(1)
// @ts-expect-error a loader takes none
await expect(loader).toSustainThroughput(1, { on: text })
// @ts-expect-error no such check
describePretraining({ tokenizer, checks: { speed: false } })
// @ts-expect-error no such option
corpus('a', { column: 'body' })

const advice = { cause: 'a', fix: 'b' }
const drafts = defineCheck({ name: 'a', faults: { draft: advice }, visit: (row, flag) => row.any && flag('draft') })
const short = defineCheck({ name: 'b', faults: { short: advice }, visit: (row: string, flag) => row || flag('short') })
await expect(text).toPassCheck(drafts, { allow: ['draft', 'row-skipped'] })
describePretraining({ tokenizer, also: [drafts, short], tolerate: { draft: 0.1 }, warn: ['short', 'too-slow'] })
// @ts-expect-error the check has no such code
defineCheck({ name: 'a', faults: { draft: advice }, visit: (_, flag) => flag('drafts') })
// @ts-expect-error nor can it be allowed
await expect(text).toPassCheck(drafts, { allow: ['short'] })
// @ts-expect-error nor in a preset
describePretraining({ tokenizer, also: [drafts], allow: ['short'] })
// @ts-expect-error nor without any check of one's own
describePretraining({ tokenizer, allow: ['short'] })

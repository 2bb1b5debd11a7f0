// Run by report/faults.test.ts, which knows where each fault was planted.
import { expect, test } from 'vitest'
import * as llm from 'vitest-llm-data'
import { describeChatData, describeDataset, describePreferenceData } from 'vitest-llm-data/presets'
import { z } from 'zod'
import { SAMPLE } from '../support/index.ts'

const at = (name) => `${process.env.FOLDER}/${name}`
const tokenizer = await llm.loadTokenizer(`${SAMPLE}/tokenizer`, { chatTemplate: `${SAMPLE}/chat/template.jinja` })
const examples = (name, options) =>
  llm.tokenize(llm.conversations(at(name)), { tokenizer, format: llm.chatTemplate(options) })
const noDrafts = llm.defineCheck({
  name: 'no drafts',
  faults: { draft: { cause: 'A draft was exported.', fix: 'Finish it.' } },
  visit: (row, flag) => row.text.startsWith('TODO') && flag('draft', row.text),
})

describeDataset({
  data: llm.dataset(at('rows.jsonl')),
  schema: z.object({ id: z.number() }),
  heldOut: llm.corpus(at('held-out.txt')),
  also: [noDrafts],
  allow: ['mixed-column-types'],
})

const data = llm.conversations(at('chain.jsonl'))
describeChatData({ data, tokenizer, checks: { template: false, lossMask: false, truncation: false } })
describePreferenceData({ data: llm.preferencePairs(at('pairs.jsonl')), tokenizer, checks: { template: false } })

test('absent', () => expect(llm.dataset(at('absent.jsonl'))).toHaveCleanText())
test('skipped', () => expect(llm.conversations(at('skipped.jsonl'))).toBeWellFormedConversations())
test('round trip', () => {
  const lowercasing = {
    encode: (text) => [...text.toLowerCase()].map((each) => each.codePointAt(0)),
    decode: (ids) => String.fromCodePoint(...ids),
  }
  return expect(lowercasing).toRoundTrip(llm.corpus(at('cased.txt')))
})
test('cut', () => expect(examples('chats.jsonl', { maxLength: 64 })).toSurviveTruncation())
test('collated', () => {
  const spoil = (batch) => ({ ...batch, labels: batch.labels.map((row, i) => (i === 1 ? row.map(() => -100) : row)) })
  return expect(llm.collate(examples('chats.jsonl'), { batchSize: 4 }).map(spoil)).toHaveSoundLossMask()
})
test('shards', () => expect(llm.shards(at('ids.idx'))).toHaveSoundShards({ vocabularySize: 100, eosId: 1 }))
test('expected', () => expect(llm.dataset(at('rows.jsonl'))).not.toHaveDatasetSize({ rows: 1 }))
test('expected rows', () => expect([{ text: 'a\0' }]).not.toHaveCleanText())

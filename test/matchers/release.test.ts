import { expect, test } from 'vitest'
import { corpus } from 'vitest-llm-data'
import { describeTokenizerRelease } from 'vitest-llm-data/presets'
import { releaseSuite } from '../../dist/src/suites/tokenizer-release.js'
import { SAMPLE } from '../support/index.ts'
import { runSuite } from '../support/run-suite.ts'

async function states(folder, embeddingSize) {
  const checks = await runSuite(
    releaseSuite({
      tokenizer: `${SAMPLE}/${folder}`,
      previous: `${SAMPLE}/tokenizer`,
      against: { v1: `${SAMPLE}/previous` },
      on: { english: corpus(`${SAMPLE}/en.jsonl`), korean: { text: corpus(`${SAMPLE}/ko.jsonl`), role: 'audit' } },
      checks: { vocabulary: { embeddingSize }, ranking: { confidence: 0.95 } },
    }),
  )
  return checks.map(({ name, state, reports }) => `${name} ${state} ${reports.length}`)
}

test('a sound release passes each check, and a faulty one fails each', async () => {
  expect(await states('tokenizer', 1400)).toEqual([
    'vocabulary passed 1',
    'template skipped 0',
    'roundTrip passed 2',
    'compatibility passed 1',
    'ranking passed 1',
  ])
  expect(await states('uncased', 500)).toEqual([
    'vocabulary failed 1',
    'template skipped 0',
    'roundTrip failed 2',
    'compatibility failed 1',
    'ranking failed 1',
  ])
})

test('rivals need text', () => {
  expect(() => describeTokenizerRelease({ tokenizer: 'a', against: { b: 'b' } })).toThrow('against needs the option on')
})

import { expect, test } from 'vitest'
import { describeTokenizerRelease } from 'vitest-llm-data/presets'
import { runVitest } from '../support/run-vitest.ts'

async function states(env) {
  const { tests } = await runVitest('release', { plugin: false, env })
  return Object.entries<{ state: string; reports: [] }>(tests).map(
    ([title, { state, reports }]) => `${title.split(':')[0]} ${state} ${reports.length}`,
  )
}

test('a sound release passes each check, and a faulty one fails each', async () => {
  expect(await states({ TOKENIZER: 'tokenizer', ROWS: '1400' })).toEqual([
    'vocabulary passed 1',
    'template skipped 0',
    'roundTrip passed 2',
    'compatibility passed 1',
    'ranking passed 1',
  ])
  expect(await states({ TOKENIZER: 'uncased', ROWS: '500' })).toEqual([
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

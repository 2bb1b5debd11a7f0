// Run by matchers/plugin.test.ts. It does not import the setup: the plugin must.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'
import { fileWith, SAMPLE } from '../support/index.ts'

const uncased = await loadTokenizer(`${SAMPLE}/uncased`)
// Spelled backwards, because Vitest prints the source around a failure.
const word = Array.from('ENAMYLLEB').reverse().join('')
const id = Number('424242'.repeat(2))

test('text', () => expect(uncased).toRoundTrip([`${word} 한`], { redact: false }))
test('characters', () => expect(uncased).toHaveNoUnknownTokens([`${word} \u{2603}`]))
test('a warning', () => expect(uncased).toHaveFertilityBelow(100, [`${word} \u{2603}`], { print: true }))
test('misuse', () => expect(uncased).toHaveFertilityBelow(word as never, 'a'))
test('ids', () => expect({ input_ids: [[id]] }).toHaveTokenIdsInRange({ vocabularySize: 10 }))
test('a broken line', () => expect(uncased).toRoundTrip(corpus(fileWith('a.jsonl', `{"text": "${word}" oops}\n`))))
test('a missing header', () => expect(uncased).toRoundTrip(corpus(fileWith('a.csv', `${word},b\n1,2\n`))))
test('a function that throws', () => {
  const refusing = { encode: (text) => Promise.reject(new Error(text)), decode: () => '' }
  return expect(refusing).toRoundTrip([word])
})

test.runIf(process.env.SLOW)('slow', () =>
  expect(async function* () {
    for (let i = 0; i < 56; i++) yield await sleep(100, { input_ids: [[1]] })
  }).toHaveBatchShape(),
)

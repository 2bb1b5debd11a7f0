import { expect, onTestFinished, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { SAMPLE } from '../support/paths.ts'

const uncased = await loadTokenizer(`${SAMPLE}/uncased`)

test('sound', () => onTestFinished(() => expect(uncased).toRoundTrip('ferry')))
test('faulty', () => onTestFinished(() => expect(uncased).toRoundTrip('Ferry')))

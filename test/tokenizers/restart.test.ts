import { expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { partsOf } from '../../src/tokenizers/tokenizer.ts'
import { failure, SAMPLE } from '../support/index.ts'

test('a request that comes after its timeout leaves the tokenizer fit for the next test', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const { engine } = partsOf(tokenizer as never)
  const ids = await tokenizer.encode('ferry')
  const timeout = new AbortController()
  const request = () => failure(engine.encode(['ferry'], { signal: timeout.signal }))
  const inFlight = request()
  timeout.abort(new Error('Timed out.'))
  expect([await inFlight, await request()]).toEqual(['Timed out.', 'Timed out.'])
  expect(await tokenizer.encode('ferry')).toEqual(ids)
})

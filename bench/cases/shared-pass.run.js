import { expect, test } from 'vitest'
import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
import { DATA } from '../support.js'

const five = (determinism) => async (tokenizer, text) => {
  await expect(tokenizer).toRoundTrip(text)
  await expect(tokenizer).toHaveFertilityBelow(1.5, text)
  await expect(tokenizer).toHaveCharactersPerTokenWithin([3, 5], text)
  await expect(tokenizer).toHaveNoUnknownTokens(text)
  await expect(tokenizer).toEncodeDeterministically(text, determinism)
}
const CASES = { onePass: measureTokenizer, five: five({}), fiveRepeatingAll: five({ repeats: 2 }) }

test('shared pass', async () => {
  const tokenizer = await loadTokenizer(`${DATA}/tokenizers/smollm2`)
  const start = performance.now()
  await CASES[process.env.CASE](tokenizer, corpus(`${DATA}/text/en`))
  process.stdout.write(`\nRESULT ${(performance.now() - start) / 1000}\n`)
})

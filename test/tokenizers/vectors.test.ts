import { describe, expect, test } from 'vitest'
import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
import { DATA, has, vectors } from '../support/index.ts'

const metrics = vectors('tokenizer-metrics')
const ids = vectors('token-ids')

function corpusOf(pattern) {
  const path = `${DATA}/${pattern}`
  if (pattern.includes('ko-counted'))
    return corpus(path, { counts: { characters: 'char_count', bytes: 'byte_count', words: 'word_count' } })
  if (!pattern.includes('kmmlu')) return corpus(path)
  return corpus<Record<string, string>>(path, {
    text: (row) => `${row.question}\nA. ${row.A}\nB. ${row.B}\nC. ${row.C}\nD. ${row.D}`,
  })
}

test.skipIf(!has.shared)('the vectors are all there', () => {
  expect([metrics.length, ids.length]).toEqual([9 * 6, 9 * 22])
})

describe.each([...new Set(ids.map(({ tokenizer }) => tokenizer))])('%s', (name) => {
  const loading = () => (loaded ??= loadTokenizer(`${DATA}/tokenizers/${name}`))
  let loaded

  test('gives the ids and the decoded text of Python', async () => {
    const tokenizer = await loading()
    for (const expected of ids.filter((each) => each.tokenizer === name)) {
      expect(await tokenizer.encode(expected.text), expected.text).toEqual(expected.ids)
      expect(await tokenizer.decode(expected.ids), expected.text).toBe(expected.decoded)
    }
  })

  test.runIf(has.slow).each(metrics.filter((each) => each.tokenizer === name))(
    'measures $corpus as the reference does',
    async (expected) => {
      const measured = await measureTokenizer(await loading(), corpusOf(expected.corpus))
      expect(Object.keys(expected.metrics)).toHaveLength(14)
      for (const [metric, value] of Object.entries<number>(expected.metrics))
        expect(measured[metric], metric).toBeCloseTo(value, 9)
    },
  )
})

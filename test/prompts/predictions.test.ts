import { expect, test } from 'vitest'
import { predictions } from 'vitest-llm-data'
import { collect, errorCodesOf, failure, fileWith, lastReport } from '../support/index.ts'

test('usual columns are recognised, and others are kept', async () => {
  const csv = fileWith('a.csv', 'Question,Reference,Predicted_Text,metrics,lang\nWhy?,So.,,1e-1,en\n')
  expect(await collect(predictions(csv))).toEqual([
    { input: 'Why?', target: 'So.', prediction: '', score: 0.1, lang: 'en' },
  ])
  const alpaca = { instruction: 'Add.', input: '1 2', output: '3', pred: 4, correct: false }
  expect(await collect(predictions([alpaca]))).toEqual([
    { input: 'Add.\n\n1 2', target: '3', prediction: '4', score: 0 },
  ])
})

test('a conversation loses its last answer, which is the target', async () => {
  const messages = [
    { from: 'human', value: 'Why?' },
    { from: 'gpt', value: 'So.' },
  ]
  expect(await collect(predictions([{ messages, reply: 'No.' }], { prediction: 'reply' }))).toEqual([
    { input: [{ role: 'user', content: 'Why?' }], target: 'So.', prediction: 'No.' },
  ])
})

test('a named column wins over a usual one, and one that no row has throws', async () => {
  const rows = [{ prediction: 'a', score: 'high', bleu: 3 }]
  await expect(predictions(rows, { score: 'bleu' })).toScoreAbove(2.9)
  expect(await failure(collect(predictions(rows, { score: 'blue' })))).toContain('row 0: This row has no column "blue"')
})

test.each(['', 'n/a', 'NaN', 'inf', '0x10', '1e999'])(
  'the score %j is an error at its line, also under .not',
  async (cell) => {
    const file = fileWith('a.csv', `prediction,score\na,1\nb,${cell}\n`)
    expect(await failure(expect(predictions(file)).not.toScoreAbove(5))).toMatch(/^<tmp>\/a\.csv:3: .*score/)
  },
)

test('the mean must be strictly above, whatever the rounding, and is given by group', async ({ task }) => {
  const rows = predictions([0.1, 0.1, 0.1, -0.3, 0.5].map((score, i) => ({ score, kind: i < 3 ? 'a' : 'b' })))
  await expect(rows.take(3)).not.toScoreAbove(0.1)
  expect(errorCodesOf(task)).toEqual(['score'])
  await expect(rows).not.toScoreAbove(0.1)
  expect(errorCodesOf(task)).toEqual(['score'])
  await expect(rows).toScoreAbove(-1, { groupBy: 'kind' })
  expect(lastReport(task).groups.groups[1]).toEqual({ name: 'b', figures: { rows: 2, mean: expect.closeTo(0.1) } })
})

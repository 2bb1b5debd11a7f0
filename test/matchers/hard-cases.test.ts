import { expect, test } from 'vitest'
import { codesOf, errorCodesOf, lastReport } from '../support/index.ts'

test('a ragged batch names the odd row, also when it is the first', async ({ task }) => {
  await expect({
    input_ids: [
      [5, 6],
      [5, 6, 7],
      [7, 8, 9],
    ],
  }).not.toHaveBatchShape()
  expect(errorCodesOf(task)).toEqual(['batch-shape'])
  expect(lastReport(task).findings[0].cases).toEqual([
    { location: { batch: 0, row: 0 }, note: 'input_ids is ragged: this row has 2 values, and the usual row 3' },
  ])
})

test('lengths that leave out the last EOS are short, unless it is padding', async ({ task }) => {
  const batch = { input_ids: [[40, 2, 41, 42, 2]], position_ids: [[0, 1, 0, 1, 2]], cu_seq_lens_q: [0, 2, 4] }
  await expect({ ...batch, labels: [[-100, 2, -100, 42, 2]] }).not.toKeepDocumentsApart({ eosId: 2 })
  expect(codesOf(task)).toEqual({ 'boundary-mismatch': 1 })
  await expect({ ...batch, labels: [[-100, 2, -100, 42, -100]] }).toKeepDocumentsApart({ eosId: 2 })
})

test('text of invisible characters alone is empty', async ({ task }) => {
  const texts = ['\u200b', ' \ufeff\n', '\u00ad\u2060', 'a\u200b', '❤\ufe0f']
  await expect(texts.map((text) => ({ id: 'a', text }))).not.toHaveCleanText()
  expect(codesOf(task)).toEqual({ 'empty-text': 3 })
})

test('garbled characters that stand alone or start a word are mojibake', async ({ task }) => {
  const garbled = ['1 ì¡°', 'Ä°nsan', 'wiem, Å¼e tak', '1 Ñ\u0081']
  await expect(garbled.map((text) => ({ text }))).not.toHaveCleanText()
  expect(codesOf(task)).toEqual({ mojibake: 4 })
  const sound = ['„Tak piš, píš“', '«\u00a0à\u00a0»', '“é…”', 'Å’s harbour', '3 Å² wide']
  await expect(sound.map((text) => ({ text }))).toHaveCleanText({ strict: true })
})

test('Turkish in capitals is the same text', async ({ task }) => {
  const [train, heldOut] = [[{ question: 'KIRMIZI IŞIK NEDİR?' }], [{ question: 'Kırmızı ışık nedir?' }]]
  await expect(train).not.toBeDisjointFrom(heldOut)
  expect(codesOf(task)).toEqual({ contamination: 1 })
})

import { expect, test } from 'vitest'
import { corpus } from 'vitest-llm-data'
import { createHandle, feedOf } from '../../dist/src/core/handle.js'
import { withinBytes } from '../../dist/src/data/portion.js'
import { startHub } from '../support/hub-server.ts'
import { collect, failure, folderWith, lastReport } from '../support/index.ts'

const lines = (name, count) => `${name.padEnd(99, '.')}\n`.repeat(count)
const folder = folderWith({ 'a.txt': lines('a', 20_000), 'b.txt': lines('b', 10_000), 'c.txt': lines('c', 1) })
const within = async (text, bytes) => createHandle(await withinBytes(feedOf(text) as never, bytes))
const counts = async (text) => {
  const all = await collect<string>(text)
  return ['a', 'b', 'c'].map((name) => all.filter((each) => each.startsWith(name)).length)
}

test('up to the limit all is read, and above it the start of every file', async ({ task }) => {
  expect(await counts(await within(corpus(folder), 3_000_100))).toEqual([20_000, 10_000, 1])
  const part = await within(corpus(folder).filter(Boolean), 600_000)
  const [a, b, c] = await counts(part)
  expect([a! >= 4000 && a! < 5500, b! >= 2000 && b! < 3500, c]).toEqual([true, true, 1])
  await expect(part).toHaveCleanText()
  expect(lastReport(task).read).toContain('(filtered, about the first 20% of each of 3 files)')
})

test("a part that the user chose stays, and a stated count is the whole's", async () => {
  expect(await counts(await within(corpus(folder).take(25_000), 1000))).toEqual([20_000, 5000, 0])
  await expect(await within(corpus(folder, { expect: { rows: 30_001 } }), 1000)).toHaveCleanText()
  expect(await failure(collect(await within(corpus(folder, { expect: { rows: 30_002 } }), 1000)))).toContain(
    '30,001 rows',
  )
})

test('of files on the Hub, only a share is downloaded', async ({ task }) => {
  await startHub(Object.fromEntries(['a', 'x', 'b', 'y', 'c', 'z'].map((name, i) => [`${i}.txt`, lines(name, 10)])))
  const part = await within(corpus('hf://datasets/org/name'), 3000)
  await expect(part).toHaveCleanText()
  expect([await counts(part), lastReport(task).checked]).toEqual([[10, 10, 10], 30])
  expect(lastReport(task).read).toContain('3 of 6 files, evenly spaced')
})

test('a source without an end is stopped, with a note', async ({ task }) => {
  const endless = corpus(function* () {
    for (;;) yield 'ten bytes.'
  })
  await expect(await within(endless, 1000)).toHaveCleanText()
  expect(lastReport(task).notes).toEqual([expect.stringContaining('Only the first 100 documents')])
})

import { expect, inject, test } from 'vitest'
import { corpus } from 'vitest-llm-data'
import { WatchedTest } from '../../src/plugin/watch/watched-test.ts'
import { SAMPLE } from '../support/index.ts'

/** The seconds at which a test is rerun for a file that is written at these times, with a look every 250 ms. */
function rerunsFor(writes: number[]) {
  const watched = new WatchedTest('a.test.ts')
  const reruns: number[] = []
  let read = 0
  for (let second = 0; second < 120; second += 0.25) {
    const written = writes.filter((time) => time <= second).length
    if (!watched.hasSettled(new Map(written === read ? [] : [['a.jsonl', `${written}`]]), second * 1000)) continue
    reruns.push(second)
    read = written
  }
  return reruns
}

const every = (gap) => Array.from({ length: 60 / gap + 1 }, (_, i) => i * gap)

test('an edit is followed by a run half a second later', () => {
  expect(rerunsFor([1, 20])).toEqual([1.5, 20.5])
})

test('a file that is written for a minute gets one run, after the end', () => {
  expect(rerunsFor(every(0.25))).toEqual([65])
})

test('a writer that pauses gets a few runs at first, and then one after the end', () => {
  expect(rerunsFor(every(2))).toEqual([0.5, 3, 65])
})

test.skipIf(inject('vitest-llm-data')?.watch)('outside watch mode nothing is noted', async ({ task }) => {
  await expect(corpus(`${SAMPLE}/en.jsonl`)).toHaveCleanText()
  expect(task.file.meta).not.toHaveProperty('llmDataInputs')
})

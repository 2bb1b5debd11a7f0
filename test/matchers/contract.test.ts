import { expect, test } from 'vitest'
import { corpus, dataset } from 'vitest-llm-data'
import { describeDataset } from 'vitest-llm-data/presets'
import { z } from 'zod'
import { datasetSuite } from '../../dist/src/suites/dataset.js'
import { fileWith, jsonLines, SAMPLE } from '../support/index.ts'
import { checksOf } from '../support/run-suite.ts'
import { runVitest } from '../support/run-vitest.ts'

const codes = (path) =>
  checksOf(
    datasetSuite({
      data: dataset(path),
      schema: z.object({ text: z.string() }),
      heldOut: { questions: dataset(`${SAMPLE}/questions.csv`), korean: corpus(`${SAMPLE}/ko.jsonl`) },
      tokenizer: `${SAMPLE}/tokenizer`,
      checks: { size: { rows: 30 } },
    }),
  )

test('sound data passes each check, and each fault fails its own', async () => {
  expect(await codes(`${SAMPLE}/en.jsonl`)).toEqual([
    'schema passed',
    'size passed',
    'text passed',
    'content passed',
    'duplicates passed',
    'contamination passed',
  ])
  const rows = [
    { text: 'the end<|endoftext|>' },
    { text: 'the end<|endoftext|>' },
    { body: 'what makes the holes in a slice of bread' },
    { text: 'Request timed out.' },
  ]
  expect(await codes(fileWith('a.jsonl', jsonLines(rows)))).toEqual([
    'schema failed schema',
    'size failed dataset-size',
    'text failed empty-text control-token-in-content',
    'content failed degenerate-text',
    'duplicates failed duplicate',
    'contamination failed contamination',
  ])
})

test("a failure points at the user's call of the preset, also a soft one", async () => {
  const DATA = fileWith('a.jsonl', jsonLines([{ body: 'what makes the holes in a slice of bread' }]))
  const { status, tests } = await runVitest('dataset', {
    plugin: false,
    env: { DATA },
    args: ['-t', 'schema|contamination'],
  })
  expect(status).toBe(1)
  expect(Object.values<{ places: string[] }>(tests).flatMap(({ places }) => places)).toEqual([
    'dataset.run.ts',
    'dataset.run.ts',
  ])
})

test.each([
  [{ data: 'train.jsonl' }, 'expected rows, such as dataset(path)'],
  [{ data: [{}], heldOut: 'test.jsonl' }, 'expected rows, such as dataset(path)'],
  [{ data: [{}], schema: {} }, 'schema must be a Standard Schema'],
  [{ data: [{}], checks: { contamination: {} } }, 'needs the option heldOut'],
])('misuse throws: %j', (options, message) => {
  expect(() => describeDataset(options as never)).toThrow(message)
})

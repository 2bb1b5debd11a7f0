import { expect, test } from 'vitest'
import { describeDataset } from 'vitest-llm-data/presets'
import { fileWith, jsonLines, SAMPLE } from '../support/index.ts'
import { checksOf, runVitest } from '../support/run-vitest.ts'

const codes = (DATA) => checksOf('dataset', { DATA })

test('sound data passes each check, and each fault fails its own', async () => {
  expect(await codes(`${SAMPLE}/en.jsonl`)).toEqual([
    'schema passed',
    'size passed',
    'text passed',
    'duplicates passed',
    'contamination passed',
  ])
  const rows = [
    { text: 'the end<|endoftext|>' },
    { text: 'the end<|endoftext|>' },
    { body: 'what makes the holes in a slice of bread' },
  ]
  expect(await codes(fileWith('a.jsonl', jsonLines(rows)))).toEqual([
    'schema failed schema',
    'size failed dataset-size',
    'text failed empty-text control-token-in-content',
    'duplicates failed duplicate',
    'contamination failed contamination',
  ])
})

test("a failure points at the user's call of the preset, also a soft one", async () => {
  const DATA = fileWith('a.jsonl', jsonLines([{ body: 'what makes the holes in a slice of bread' }]))
  const { tests } = await runVitest('dataset', { plugin: false, env: { DATA }, args: ['-t', 'schema|contamination'] })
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

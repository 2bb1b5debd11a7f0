import { expect, test } from 'vitest'
import { describeDataset } from 'vitest-llm-data/presets'
import { fileWith, jsonLines, SAMPLE } from '../support/index.ts'
import { checksOf } from '../support/run-vitest.ts'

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

test.each([
  [{ data: 'train.jsonl' }, 'expected rows, such as dataset(path)'],
  [{ data: [{}], heldOut: 'test.jsonl' }, 'expected rows, such as dataset(path)'],
  [{ data: [{}], schema: {} }, 'schema must be a Standard Schema'],
  [{ data: [{}], checks: { contamination: {} } }, 'needs the option heldOut'],
])('misuse throws: %j', (options, message) => {
  expect(() => describeDataset(options as never)).toThrow(message)
})

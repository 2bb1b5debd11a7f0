import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { CODES } from '../../src/core/codes.ts'
import { failure } from '../support/index.ts'

test('the manual explains every code, with its severity', () => {
  const listed = [...readFileSync('docs/findings.md', 'utf8').matchAll(/^\| `([a-z-]+)` \| ([EW](?:, rows)?) \|/gm)]
  const facts = Object.entries(CODES).map(([code, { severity, perRow }]) => [
    code,
    `${severity[0]!.toUpperCase()}${perRow ? ', rows' : ''}`,
  ])
  expect(Object.fromEntries(listed.map(([, code, mark]) => [code, mark]))).toEqual(Object.fromEntries(facts))
})

test('the dataset contract in the manual is the example', () => {
  expect(readFileSync('docs/dataset-contracts.md', 'utf8')).toContain(
    readFileSync('examples/dataset-contract.test.ts', 'utf8'),
  )
})

test("the README's failure message is real", async () => {
  const tokens = [464, 279, 312, 508, 290, 341, 1]
  const message = await failure(
    expect({ input_ids: [tokens.slice(0, -1)], labels: [tokens.slice(1)] }).toHaveShiftConsistency(),
  )
  expect(readFileSync('README.md', 'utf8')).toContain(`\`\`\`text\n${message}\n\`\`\``)
})

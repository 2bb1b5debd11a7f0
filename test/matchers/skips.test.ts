import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { expect, test } from 'vitest'
import { fileWith, folderWith, readJson } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

test('a run that passes says what was read, and why a check was skipped', async () => {
  const [report, summary] = [folderWith(), resolve(fileWith('summary.md', ''))]
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary }
  const { status, output, stderr } = await runVitest('skips', { plugin: { report }, env })
  expect(status).toBe(0)
  const skipped = readJson(`${report}/report.json`).tests.filter(({ state }) => state === 'skipped')
  expect(skipped.map(({ names }) => names.at(-1).split(':')[0])).toEqual([
    'shift',
    'lossMask',
    'boundaries',
    'throughput',
    'conversations',
    'truncation',
  ])
  const markdown = readFileSync(summary, 'utf8')
  for (const { skippedBecause } of skipped)
    for (const text of [output, markdown]) expect(text).toContain(skippedBecause)
  for (const read of [
    '1,000 rows in 1,000 batches from an array (first 1,000)',
    '30 documents from examples/data/en.jsonl',
  ]) {
    expect(stderr).toContain(`[vitest-llm-data] Read ${read}`)
    expect(markdown).toContain(read)
  }
})

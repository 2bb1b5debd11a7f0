import { afterEach, describe, expect, test, vi } from 'vitest'
import { llmData } from 'vitest-llm-data/plugin'
import { showProgress } from '../../src/report/progress.ts'
import { has } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

const SECRETS = ['BELLYMANE', '\u{2603}', 'U+2603', '424242424242']

test.skipIf(!has.slow)(
  'the plugin registers the matchers, lifts the five-second limit and prints progress',
  async () => {
    const { tests, stderr, output } = await runVitest('plugin', { env: { SLOW: '1', CI: 'true' } })
    expect(tests.slow.state).toBe('passed')
    expect(stderr).toMatch(/^\[vitest-llm-data\] \d+ batches, \d+ s: toHaveBatchShape in "slow"$/m)
    for (const secret of SECRETS) expect(output).toContain(secret)
  },
)

test('redact keeps text, characters and ids out of every output, and keeps locations', async () => {
  const { tests, output } = await runVitest('plugin', { plugin: { redact: true } })
  for (const secret of SECRETS) expect((output + JSON.stringify(tests)).toUpperCase()).not.toContain(secret)
  expect(tests.text.errors[0]).toContain('at row 0, character 0: case')
  expect(tests.ids.errors[0]).toContain('at batch 0, row 0, position 0')
  expect(tests['a broken line'].errors[0]).toContain('<tmp>/a.jsonl:1: This is not valid JSON.')
  expect(tests['a function that throws'].errors[0]).toContain('row 0: The tokenizer custom failed')
})

test('a timeout that the user chose stays', async () => {
  const { tests } = await runVitest('plugin', { env: { SLOW: '1' }, test: { testTimeout: 700 }, args: ['-t', 'slow'] })
  expect(tests.slow.errors[0]).toContain('timed out in 700ms')
})

test('an unknown option throws', () => {
  expect(() => llmData({ redacted: true } as never)).toThrow(
    'llmData: unknown option "redacted". Did you mean redact? The options are',
  )
})

describe('the bar', () => {
  afterEach(() => vi.restoreAllMocks())

  test('stays on one line that fits, and is erased at the end', async () => {
    const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
    const hide = showProgress(
      `a\nlong ${'name '.repeat(30)}`,
      { done: 1200, unit: 'document', share: 0.5 },
      { progress: 'bar', columns: 70, redact: false },
    )
    await vi.waitUntil(() => write.mock.calls.length > 0, 30_000)
    hide()
    const [first, last] = [write.mock.calls[0]![0] as string, write.mock.calls.at(-1)![0]]
    expect(first).toContain('██████████░░░░░░░░░░ 50%, 1,200 documents')
    expect(first).toContain('a\\nlong')
    expect(first.replace('\r\u001b[2K', '')).toHaveLength(70)
    expect(last).toBe('\r\u001b[2K')
  })
})

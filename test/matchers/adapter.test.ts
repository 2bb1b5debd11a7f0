import { describe, expect, test } from 'vitest'
import { has } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

describe.each(has.slow ? ['forks', 'threads', 'vmThreads'] : ['forks'])(
  'without the plugin, in the %s pool',
  async (pool) => {
    const { status, tests, unhandled, output } = await runVitest('adapter', { plugin: false, test: { pool } })

    test('nothing escapes its test', () => {
      expect(status).toBe(1)
      expect(unhandled).toEqual([])
    })

    test.each(['on sound data', 'on a fault', 'under soft and not'])('a forgotten await fails its test, %s', (how) => {
      const { state, errors } = tests[`forgotten, ${how}`]
      expect(state).toBe('failed')
      expect(errors).toContain('toRoundTrip is async, and was not awaited. Write: await expect(...).toRoundTrip(...)')
    })

    test.each([
      'awaited in every way',
      'its work has stopped',
      'the tokenizer works after a timeout',
      'a retry after a timeout',
      'fake timers',
      'concurrent and sound',
      'concurrent with the global expect',
    ])('passes: %s', (name) => {
      expect(tests[name].state, tests[name].errors.join('\n')).toBe('passed')
    })

    test('a check that outlives its test fails it', () => {
      expect(tests['awaited in a function that is not'].state).toBe('failed')
    })

    test('soft records each failure', () => {
      expect(tests['soft goes on'].errors).toEqual([expect.stringContaining('"One"'), expect.stringContaining('"Two"')])
    })

    test('a timeout says how far the check came, and names take', () => {
      const [timeout, advice] = tests['an endless loader'].errors
      expect(timeout).toContain('timed out')
      expect(advice.replace(/after [\d,]+/, 'after <n>')).toBe(
        'toHaveShiftConsistency was stopped after <n> batches. If the source has no end, read a part of it with .take(n), as in batches(loader).take(100). Otherwise add the llmData() plugin, which raises the timeout to ten minutes.',
      )
      expect(tests['a huge document'].errors[0]).toContain('timed out')
    })

    test('a warning passes, is an annotation, and is printed', () => {
      expect(tests['a warning']).toMatchObject({
        state: 'passed',
        annotations: [{ type: 'warning', message: expect.stringMatching(/^warning flattered-by-unknown-tokens: /) }],
      })
      expect(output).toMatch(/stderr \| .* a warning\n[^]*warning flattered-by-unknown-tokens/)
    })

    test('a concurrent failure stays with its test', () => {
      expect(tests['concurrent and faulty'].state).toBe('failed')
      expect(tests['concurrent and faulty'].reports[0]).toMatchObject({ check: 'toRoundTrip', pass: false })
    })
  },
)

import { expect, test } from 'vitest'
import { runVitest } from '../support/run-vitest.ts'

test('a matcher gives its verdict inside onTestFinished, where Vitest takes no further hook', async () => {
  const { tests, unhandled } = await runVitest('hooks')
  expect(tests.sound).toMatchObject({ state: 'passed', reports: [{ pass: true }] })
  expect(tests.faulty).toMatchObject({ state: 'failed', errors: [expect.stringContaining('"Ferry"')] })
  expect(unhandled).toEqual([])
})

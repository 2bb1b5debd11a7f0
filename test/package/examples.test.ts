import { expect, test } from 'vitest'
import { has, run } from '../support/index.ts'

const runExamples = (args, env = {}) =>
  run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', '--config', 'examples/vitest.config.ts', ...args], {
    env,
  })

test('the examples pass', async () => {
  // Not those that time a loader against a fixed figure: other tests run beside these.
  const { status, stdout, stderr } = await runExamples(['-t', '^(?!.*throughput)'])
  expect(status, stdout + stderr).toBe(0)
  if (has.shared) expect(stdout).toMatch(/polyglot-ko \(candidate\) +2\.269 #1 +3\.022 #1/)
})

test.skipIf(!has.shared)('the Korean gate fails for GPT-2, and says why', async () => {
  const { status, stderr } = await runExamples(['korean-gate'], { CANDIDATE: 'gpt2' })
  expect(status).toBe(1)
  expect(stderr).toContain('On kmmlu it is #5 by fertility: 8.215, against 2.115 for polyglot-ko.')
})

import { expect, test } from 'vitest'
import { CHECKS } from '../../dist/matchers/all.js'
import { runVitest, withoutTimings } from '../support/run-vitest.ts'

const { status, tests, unhandled, output } = await runVitest('matchers')
const names = Object.keys(tests)
const passing = names.filter((name) => name.endsWith(' passes'))
const failing = names.filter((name) => !passing.includes(name))

test('the run fails, and only through its tests', () => {
  expect(status).toBe(1)
  expect(unhandled).toEqual([])
})

test('every matcher is shown both ways', () => {
  // That one needs torch. Its messages are pinned in test/benchmarks/python-model.test.ts.
  for (const { name: matcher } of CHECKS.filter(({ name }) => name !== 'toTrainSoundlyOn')) {
    expect(passing).toContain(`${matcher} passes`)
    expect(failing.map((name) => name.split(':')[0])).toContain(matcher)
  }
})

test.each(passing)('%s', (name) => {
  expect(tests[name]).toMatchObject({ state: 'passed', annotations: [], reports: [{ pass: true, findings: [] }] })
})

test.each(failing)('%s', (name) => {
  const { state, errors } = tests[name]
  expect(state).toBe('failed')
  expect(errors).toHaveLength(1)
  expect(
    /^to(SustainThroughput|KeepUpWith)/.test(name)
      ? withoutTimings(errors[0])
      : errors[0].replace(/(#\d.*\d) +[\d.]+$/gm, '$1  <n>'),
  ).toMatchSnapshot()
})

test('a gate that passes still prints its leaderboard', () => {
  expect(output).toMatch(
    /stdout \| .* toRankFirst passes\nMeasured: first in 4 of 4 rankings[^]*v2 \(candidate\) +1\.321 #1/,
  )
})

test("a failure points at the user's own line", () => {
  expect(output).toMatch(/❯ test\/runs\/matchers\.run\.ts:\d+:\d+\n[^❯]*toRoundTrip: several causes/)
})

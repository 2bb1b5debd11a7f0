import { describe, expect, test } from 'vitest'
import { runVitest } from '../support/run-vitest.ts'

async function runTogether(...args) {
  const { stderr, unhandled, output } = await runVitest('together', { args: ['--reporter=tap-flat', ...args] })
  const states = [...output.matchAll(/^(not )?ok \d+ - \S+ > (.*?) #(?! SKIP)/gm)]
  const failed = states.flatMap(([, not, name]) => (not ? name : []))
  return { counts: JSON.parse(/^COUNTS (.*)$/m.exec(stderr)![1]), ran: states.length, failed, unhandled, output }
}

describe('the checks of a preset', async () => {
  const { counts, failed, unhandled, output } = await runTogether()

  test('start their source once, and again only for a retry', () => {
    const { taken: _taken, ...starts } = counts
    expect(starts).toEqual({ chat: 1, pairs: 1, corpus: 1, loader: 1, stuck: 1, slow: 1, throwing: 1, flaky: 2 })
  })

  test('fail for their own reasons alone: not for the time, the error or the changes of another', () => {
    expect(failed).toEqual([
      'stuck > also: never ends',
      'broken > duplicates: no example repeats',
      'broken > also: reads too',
      'throwing > also: throws',
    ])
    expect(output).toMatch(/Test timed out in 1500ms[^]*toPassCheck was stopped after 1 row/)
    expect(unhandled).toEqual([])
  })

  test('show an error by its message alone', () => {
    expect(output).toContain('The disk is gone.')
    expect(output).not.toContain('Serialized Error')
  })
})

test('with -t, only the chosen checks run', async () => {
  const { counts, ran, failed } = await runTogether(
    '-t',
    'chat (text|lossMask)',
    '--sequence.shuffle',
    '--sequence.seed=1',
  )
  expect({ counts, ran, failed }).toEqual({ counts: { chat: 1 }, ran: 2, failed: [] })
})

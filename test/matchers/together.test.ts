import { describe, expect, test } from 'vitest'
import { corpus } from 'vitest-llm-data'
import { datasetSuite } from '../../dist/src/suites/dataset.js'
import { fileWith, has, python } from '../support/index.ts'
import { runSuite } from '../support/run-suite.ts'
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
    expect(starts).toEqual({
      chat: 1,
      pairs: 1,
      corpus: 1,
      loader: 1,
      stuck: 1,
      slow: 1,
      throwing: 1,
      flaky: 2,
      mended: 2,
    })
  })

  test('fail for their own reasons alone: not for the time, the error or the changes of another', () => {
    expect(failed.filter((name) => !name.startsWith('unclosed'))).toEqual([
      'stuck > also: never ends',
      'broken > content: no row holds a secret, degenerate text or broken markup',
      'broken > duplicates: no example repeats',
      'broken > also: reads too',
      'throwing > also: throws',
      'blocking > also: never yields',
    ])
    expect(output).toMatch(/Test timed out in 1500ms[^]*toPassCheck was stopped after 1 row/)
    expect(unhandled).toEqual([])
  })

  test('end, though their source never closes', () => {
    expect(failed).toContain('unclosed > shape: batches are rectangular, with integer ids')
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

test('a ranking that is shuffled before the round trip does not wait for it', async () => {
  const { ran, failed, output } = await runTogether('-t', 'release r', '--sequence.shuffle.tests', '--sequence.seed=3')
  expect({ ran, failed }).toEqual({ ran: 2, failed: [] })
  expect(output).toContain('ranking')
})

test.runIf(has.python)('checks that group a Parquet corpus by different columns each get their own', async () => {
  const path = fileWith('a.parquet', '')
  const rows = ['One.', 'Two.'].map((text) => ({ text, language: 'en', source: 'web' }))
  const code =
    'import pyarrow as pa, pyarrow.parquet as pq\nresult = pq.write_table(pa.Table.from_pylist(data[1]), data[0])'
  await python(code, [path, rows])
  const checks = { size: { rows: 2, groupBy: 'source' } }
  const results = await runSuite(datasetSuite({ data: corpus(path), groupBy: 'language', checks }))
  expect(Object.fromEntries(results.map(({ name, reports }) => [name, reports[0]!.groups!.groups[0]!.name]))).toEqual({
    size: 'web',
    text: 'en',
    content: 'en',
    duplicates: 'en',
  })
})

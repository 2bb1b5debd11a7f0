import type { Mode } from '../../benchmarks/model.js'
import { isTimed, type SweepRow, type TimedRow } from '../../benchmarks/sweep.js'
import { figure } from '../../core/numbers.js'
import type { Table } from '../../core/report.js'

type Column = [title: string, valueOf: (row: TimedRow) => number | undefined, show: (value: number) => string]

const OUTCOMES = { timed: '', 'out-of-memory': 'out of memory', 'not-tried': 'not tried' }

const ms = (value: number): string => (value < 1 ? value.toPrecision(2) : value.toFixed(1))
const whole = (value: number): string => figure(Math.round(value))

export function tableOf(mode: Mode, where: string, rows: SweepRow[]): Table {
  const always: Column[] = [
    ['tokens/s', (row) => row.tokensPerSecond, whole],
    ['±', (row) => row.marginOfError, (share) => `${(share * 100).toFixed(1)}%`],
    ['p50 ms', (row) => row.p50Ms, ms],
    ['p75 ms', (row) => row.p75Ms, ms],
    ['p99 ms', (row) => row.p99Ms, ms],
    [mode === 'train' ? 'steps' : 'passes', (row) => row.passes, whole],
  ]
  const ifKnown: Column[] = [
    ['peak MB', (row) => row.peakBytes, (bytes) => whole(bytes / 1e6)],
    ['copy', (row) => row.copyShare, (share) => `${whole(share * 100)}%`],
  ]
  const timed = rows.filter(isTimed)
  const columns = [...always, ...ifKnown.filter(([, valueOf]) => timed.some((row) => valueOf(row) !== undefined))]
  const hasOutcome = timed.length < rows.length
  return {
    title: `${mode === 'train' ? 'Training step' : 'Forward pass'} ${where}`,
    columns: ['batch', 'length', ...columns.map(([title]) => title), ...(hasOutcome ? ['outcome'] : [])],
    rows: rows.map((row) => [
      figure(row.batchSize),
      figure(row.sequenceLength),
      ...columns.map(([, valueOf, show]) => {
        const value = isTimed(row) ? valueOf(row) : undefined
        return value === undefined ? '-' : show(value)
      }),
      ...(hasOutcome ? [OUTCOMES[row.outcome]] : []),
    ]),
  }
}

import type { RunContext } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { figure, figureBeside, plural } from '../../core/numbers.js'
import { createReport, finding, type CheckReport } from '../../core/report.js'
import { visitRows } from './subject.js'

/** A number, or `[low, high]` with both ends included. */
export type Amount = number | readonly [low: number, high: number]

export interface DatasetSize {
  /** The files that rows came from. An empty one does not count. */
  files?: Amount
  rows?: Amount
  /** For values of the `groupBy` column, their share of the rows, from 0 to 1. */
  shares?: Record<string, Amount>
}

/** A share such as 0.1 + 0.2 is not exactly 0.3. */
const ROUNDING = 1e-12

export async function checkSize(feed: Feed<unknown>, wanted: DatasetSize, context: RunContext): Promise<CheckReport> {
  const files = new Set<string>()
  const columns = context.groupBy === undefined ? [] : [context.groupBy]
  const { groups, ...read } = await visitRows(feed, { ...context, columns }, ({ location: { file } }) => {
    if (file !== undefined) files.add(file)
  })
  const rows = read.checked
  if (wanted.files !== undefined && files.size === 0)
    throw new UsageError('toHaveDatasetSize: files needs rows that come from files.')

  const shares = new Map(groups?.groups.map(({ name, figures }) => [name, figures.rows! / rows]))
  const stated: [what: string, value: number, amount: Amount | undefined][] = [
    ['files', files.size, wanted.files],
    ['rows', rows, wanted.rows],
    ...Object.entries(wanted.shares ?? {}).map(([name, amount]): [string, number, Amount] => [
      `the share of ${name}`,
      shares.get(name) ?? 0,
      amount,
    ]),
  ]
  const judged = stated.flatMap(([what, value, amount]) => {
    if (amount === undefined) return []
    const [low, high] = typeof amount === 'number' ? [amount, amount] : amount
    const holds = value >= low - ROUNDING && value <= high + ROUNDING
    return {
      what,
      holds,
      is: holds ? figure(value) : figureBeside(value, low, high),
      should: low === high ? figure(low) : `${figure(low)} to ${figure(high)}`,
    }
  })
  const wrong = judged.filter(({ holds }) => !holds)
  const misfit = finding('dataset-size', {
    count: wrong.length,
    summary: wrong.map(({ what, is, should }) => `${what}: ${is}, not ${should}`).join('; '),
    cause: 'A file is missing, empty, cut off or there twice, or a filter or a mixture weight changed.',
    fix: 'Compare with the last good build. If the change is intended, update the figure.',
  })
  return createReport({
    check: 'toHaveDatasetSize',
    ...read,
    expected: judged.map(({ what, should }) => `${what}: ${should}`).join('; '),
    measured: `${plural(rows, 'row')}${files.size > 0 ? ` in ${plural(files.size, 'file')}` : ''}`,
    metrics: { rows, files: files.size },
    groups: groups && {
      ...groups,
      groups: groups.groups.map(({ name, figures }) => ({ name, figures: { ...figures, share: shares.get(name)! } })),
    },
    findings: wrong.length > 0 ? [misfit] : [],
  })
}

import { UsageError } from '../../core/errors.js'
import { figure, figureBeside, plural } from '../../core/numbers.js'
import { checkArgument, either, is } from '../../core/options.js'
import { finding, type Grouping } from '../../core/report.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import { addUp, createFold, type Check, type Conclusion } from '../check.js'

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

export interface SizeOptions extends DatasetSize, GroupOptions {}

export const toHaveDatasetSize: Check<[], SizeOptions> = {
  name: 'toHaveDatasetSize',
  subject: 'rows',
  options: { files: is.countOrRange, rows: is.countOrRange, shares: is.object, ...GROUP_RULES },
  plan({ name, subject, options }) {
    const shares = Object.entries(options.shares ?? {})
    if (options.files === undefined && options.rows === undefined && shares.length === 0)
      throw new UsageError(`${name}: give files, rows or shares.`)
    if (shares.length > 0 && options.groupBy === undefined)
      throw new UsageError(`${name}: shares needs groupBy, the column whose values it names.`)
    for (const [group, share] of shares) checkArgument(name, `shares.${group}`, share, either(is.share, is.shareRange))
    return createFold({
      feed: rowsOf(name, subject),
      columns: [],
      start: () => new Set<string>(),
      merge: addUp,
      add(files, { location: { file } }) {
        if (file !== undefined) files.add(file)
      },
      finish: (files, { checked, groups }) =>
        judge(
          files,
          checked,
          groups.finish(({ rows }) => ({ rows: rows!, share: rows! / checked })),
          options,
        ),
    })
  },
}

function judge(files: Set<string>, rows: number, groups: Grouping | undefined, wanted: DatasetSize): Conclusion {
  if (wanted.files !== undefined && files.size === 0)
    throw new UsageError('toHaveDatasetSize: files needs rows that come from files.')

  const shares = new Map(groups?.groups.map(({ name, figures }) => [name, figures.share!]))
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
  return {
    expected: judged.map(({ what, should }) => `${what}: ${should}`).join('; '),
    measured: `${plural(rows, 'row')}${files.size > 0 ? ` in ${plural(files.size, 'file')}` : ''}`,
    metrics: { rows, files: files.size },
    groups,
    findings: wrong.length > 0 ? [misfit] : [],
  }
}

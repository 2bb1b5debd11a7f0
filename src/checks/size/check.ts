import { InputError, UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, figureBeside, plural, sum } from '../../core/numbers.js'
import { checkArgument, either, is, oneOf } from '../../core/options.js'
import { finding, type Grouped } from '../../core/report.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { addUp, createFold, type Check, type Conclusion } from '../check.js'
import { BY_RULE, ComparedPart, type By } from '../common/compared-part.js'
import { TokenCounts } from './tokens.js'

/** A number, or `[low, high]` with both ends included. */
export type Amount = number | readonly [low: number, high: number]

export interface DatasetSize {
  /** The files that rows came from. An empty one does not count. */
  files?: Amount
  rows?: Amount
  /** For values of the `groupBy` column, their share of the rows or tokens, from 0 to 1. */
  shares?: Record<string, Amount>
}

/** A share such as 0.1 + 0.2 is not exactly 0.3. */
const ROUNDING = 1e-12

export interface SizeOptions extends DatasetSize, GroupOptions, ExecutorOptions {
  /** What `shares` counts. Default: `row`. */
  unit?: 'row' | 'token'
  /** Counts the tokens of rows that have no `input_ids`. */
  tokenizer?: EncoderDecoder
  /** Whose tokens to count: a column, a list of columns or a function of the row. Default: the usual columns of text. */
  by?: By
}

export const toHaveDatasetSize: Check<[], SizeOptions> = {
  name: 'toHaveDatasetSize',
  subject: 'rows',
  options: {
    files: is.countOrRange,
    rows: is.countOrRange,
    shares: is.object,
    unit: oneOf('row', 'token'),
    tokenizer: is.checkedLater,
    by: BY_RULE,
    ...GROUP_RULES,
    ...EXECUTOR_RULES,
  },
  plan({ name, subject, options, context }) {
    const shares = Object.entries(options.shares ?? {})
    if (options.files === undefined && options.rows === undefined && shares.length === 0)
      throw new UsageError(`${name}: give files, rows or shares.`)
    if (shares.length > 0 && options.groupBy === undefined)
      throw new UsageError(`${name}: shares needs groupBy, the column whose values it names.`)
    for (const [group, share] of shares) checkArgument(name, `shares.${group}`, share, either(is.share, is.shareRange))
    const inTokens = options.unit === 'token'
    if (!inTokens && (options.tokenizer !== undefined || options.by !== undefined))
      throw new UsageError(`${name}: tokenizer and by are for shares of tokens. Add unit: 'token'.`)
    const [tokenizer, part] = [optionalTokenizer(name, options), new ComparedPart(options.by)]
    const counts = inTokens ? new TokenCounts(tokenizer, part, context.signal) : undefined
    if (options.eachGroup && (options.files ?? options.rows) !== undefined)
      context.notes.add('files and rows count the whole, also with eachGroup. To bound a group, use shares.')
    const feed = rowsOf(name, subject)
    return createFold({
      feed,
      columns: inTokens ? part.columns : [],
      start: () => ({ files: new Set<string>(), counted: new Map<string | undefined, number>() }),
      merge: addUp,
      flush: async ({ counted }) => void addUp(counted, await counts?.take()),
      add({ files }, entry, { group }) {
        if (entry.location.file !== undefined) files.add(entry.location.file)
        return counts?.add(entry, group)
      },
      finish({ files, counted }, { checked, groups }) {
        const byGroup = [...counted]
        for (const [group, amount] of byGroup) groups.count(group, 'tokens', amount)
        const tokens = counts && sum(byGroup, ([, amount]) => amount)
        if (tokens === 0)
          throw new InputError(`No row of ${feed.description} has any tokens.`, {
            fix: 'Name the columns to count in by.',
          })
        const grouping = groups.finish(({ rows, tokens: own = 0 }): Record<string, number> =>
          tokens ? { rows: rows!, tokens: own, share: own / tokens } : { rows: rows!, share: rows! / checked },
        )
        return judge({ files, rows: checked, tokens }, grouping, options)
      },
    })
  },
}

interface Counted {
  files: Set<string>
  rows: number
  tokens: number | undefined
}

function judge({ files, rows, tokens }: Counted, groups: Grouped | undefined, wanted: DatasetSize): Conclusion {
  if (wanted.files !== undefined && files.size === 0)
    throw new UsageError('toHaveDatasetSize: files needs rows that come from files.')

  const shares = new Map(groups?.groups.map(({ name, figures }) => [name, figures.share!]))
  const stated: [what: string, value: number, amount: Amount | undefined][] = [
    ['files', files.size, wanted.files],
    ['rows', rows, wanted.rows],
    ...Object.entries(wanted.shares ?? {}).map(([name, amount]): [string, number, Amount] => [
      `the share of ${name}${tokens ? ' in tokens' : ''}`,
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
    measured: `${plural(rows, 'row')}${tokens ? ` of ${plural(tokens, 'token')}` : ''}${files.size > 0 ? ` in ${plural(files.size, 'file')}` : ''}`,
    metrics: { rows, files: files.size, ...(tokens && { tokens }) },
    groups,
    findings: wrong.length > 0 ? [misfit] : [],
  }
}

import { checkSize, type DatasetSize } from '../src/checks/dataset/size.js'
import { UsageError } from '../src/core/errors.js'
import { checkArgument, either, is } from '../src/core/options.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import { defineMatcher } from './adapter/define.js'

export interface SizeOptions extends DatasetSize, GroupOptions {}

export const toHaveDatasetSize = defineMatcher<[], SizeOptions>({
  name: 'toHaveDatasetSize',
  subject: 'rows',
  parameters: {},
  options: { files: is.countOrRange, rows: is.countOrRange, shares: is.object, ...GROUP_RULES },
  check({ name, subject, options, context }) {
    const shares = Object.entries(options.shares ?? {})
    if (options.files === undefined && options.rows === undefined && shares.length === 0)
      throw new UsageError(`${name}: give files, rows or shares.`)
    if (shares.length > 0 && options.groupBy === undefined)
      throw new UsageError(`${name}: shares needs groupBy, the column whose values it names.`)
    for (const [group, share] of shares) checkArgument(name, `shares.${group}`, share, either(is.share, is.shareRange))
    return checkSize(rowsOf(name, subject), options, context)
  },
})

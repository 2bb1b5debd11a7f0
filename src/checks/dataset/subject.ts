import type { FindingCode } from '../../core/codes.js'
import type { RunContext } from '../../core/context.js'
import { readForCheck, type Entry, type Feed } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'
import type { CheckReport } from '../../core/report.js'
import { Groups } from '../../sources/groups.js'

/** Counts a fault in the row's group. */
export type Blame = (code: FindingCode) => void

export type Visit = (entry: Entry<unknown>, blame: Blame, group: string | undefined) => void | Promise<void>

/** Shows every row to `visit`, and returns the parts that every report on rows has. `finish` may add to the groups. */
export async function visitRows(
  feed: Feed<unknown>,
  context: RunContext,
  visit: Visit,
  finish?: (groups: Groups) => unknown,
): Promise<Pick<CheckReport, 'checked' | 'read' | 'groups'>> {
  const groups = new Groups(context.groupBy)
  let group: string | undefined
  const blame: Blame = (code) => groups.count(group, code)
  let checked = 0
  for await (const chunk of readForCheck(feed, 'row', context)) {
    for (const entry of chunk) {
      checked++
      group = groups.add(entry)
      const pending = visit(entry, blame, group)
      if (pending) await pending
    }
  }
  finish?.(groups)
  return { checked, read: `${plural(checked, 'row')} from ${feed.description}`, groups: groups.finish() }
}

import type { FindingCode } from '../../core/codes.js'
import type { RunContext } from '../../core/context.js'
import { readForCheck, type Entry, type Feed } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'
import type { CheckReport } from '../../core/report.js'
import { Groups } from '../../sources/groups.js'

/** Counts a fault in the row's group. */
export type Blame = (code: FindingCode) => void

/** Shows every row to `visit`, and returns the parts that every report on rows has. */
export async function visitRows(
  feed: Feed<unknown>,
  context: RunContext,
  visit: (entry: Entry<unknown>, blame: Blame) => void | Promise<void>,
): Promise<Pick<CheckReport, 'checked' | 'read' | 'groups'>> {
  const groups = new Groups(context.groupBy)
  let group: string | undefined
  const blame: Blame = (code) => groups.count(group, code)
  let checked = 0
  for await (const chunk of readForCheck(feed, 'row', context)) {
    for (const entry of chunk) {
      checked++
      group = groups.add(entry)
      const pending = visit(entry, blame)
      if (pending) await pending
    }
  }
  return { checked, read: `${plural(checked, 'row')} from ${feed.description}`, groups: groups.finish() }
}

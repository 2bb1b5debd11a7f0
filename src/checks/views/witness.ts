import type { Entry, Feed } from '../../core/feed.js'
import { formatLocation, type Location } from '../../core/location.js'
import { Tally, type Case, type CheckReport } from '../../core/report.js'

/** What the check made of one item. Tests that run at the same time can only add to these. */
export interface Reaction {
  /** It kept a case. */
  cited: boolean
  /** It counted a fault without keeping a case, so rows may have faults that no finding shows. */
  uncited: boolean
}

/**
 * The feed, item by item. `look` sees each item once the check is done with it, and before the next is read, so it can
 * keep the rows behind the cases without a second reading.
 */
export function witness<T>(feed: Feed<T>, look: (entry: Entry<T>, reaction: Reaction) => void): Feed<T> {
  return {
    ...feed,
    async *read(context) {
      for await (const chunk of feed.read(context)) {
        for (const entry of chunk) {
          const { added, kept } = Tally.ever
          try {
            yield [entry]
          } finally {
            const cases = Tally.ever.kept - kept
            look(entry, { cited: cases > 0, uncited: Tally.ever.added - added > cases })
          }
        }
      }
    },
  }
}

/** The cases that lie in a row. */
export function casesAt({ findings }: CheckReport, row: Location): (Case & { code: string })[] {
  const rowOf = ({ file, line, batch, row }: Location): string => formatLocation({ file, line, batch, row })
  return findings.flatMap(({ code, cases }) =>
    cases.filter(({ location }) => rowOf(location) === rowOf(row)).map((each) => ({ ...each, code })),
  )
}

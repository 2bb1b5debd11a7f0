import { traitsOf } from '../../batches/batches.js'
import type { Entry } from '../../core/entry.js'
import type { Feed } from '../../core/feed.js'
import type { Call, Flagged, Viewer } from '../check.js'
import { batchView, readingOf, type ViewOptions } from './batch.js'
import { clueOf, Quota, rowKey, type Clue } from './clues.js'
import { Reported } from './reported.js'
import { tokenRows, type TokenRow } from './token-rows.js'

const SOUND_ROWS = 4
/** Past this many in faulty rows, only the rows of cases are still kept. */
const MOST_TOKENS = 300_000

/** Shows the first faulty rows of batches or examples, and a few others. */
export async function viewTokens(
  { name, options, context }: Omit<Call<ViewOptions>, 'subject'>,
  feed: Feed<unknown>,
  rowsOf?: (entry: Entry<unknown>) => TokenRow[] | undefined,
): Promise<Viewer> {
  const display = await readingOf(name, feed, options)
  const quota = new Quota()
  const kept: TokenRow[] = []
  /** Of each row that is kept. One that was never flagged has none. */
  const clues = new Map<string, Clue[]>()
  let [items, unflagged, tokens] = [0, 0, 0]

  function read(entry: Entry<unknown>): TokenRow[] {
    try {
      return rowsOf?.(entry) ?? tokenRows(entry, traitsOf(feed), display)
    } catch {
      // Fields that this check does not need may be misshapen, and a view must not change a verdict.
      context.notes.add('Some rows are not shown, because their fields do not fit together. See toHaveBatchShape.')
      return []
    }
  }

  function keep(entry: Entry<unknown>, flags: Flagged[], admitted: Flagged[]): void {
    const [flagged, wanted] = [flags, admitted].map((some) => new Set(some.map(({ place }) => rowKey(place))))
    for (const row of read(entry)) {
      const key = rowKey(row.location)
      if (wanted!.has(key)) tokens += row.tokens.length
      else if (flagged!.has(key) || unflagged++ >= SOUND_ROWS) continue
      kept.push(row)
      if (!clues.has(key)) clues.set(key, [])
    }
  }

  return {
    see(entry, flags) {
      const admitted = flags.filter((flag) => quota.admits(flag) && (flag.isCase || tokens < MOST_TOKENS))
      const isForSound = unflagged < SOUND_ROWS && (flags.length === 0 || items === 0)
      items++
      if (entry && (admitted.length > 0 || isForSound)) keep(entry, flags, admitted)
      // Once the view is full, a flag is seldom of a row that it has.
      if (entry && admitted.length === 0) return
      for (const flag of flags) clues.get(rowKey(flag.place))?.push(clueOf(flag))
    },
    async finish({ findings, checked }) {
      const cluesOf = ({ location }: TokenRow): Clue[] => clues.get(rowKey(location))!
      const reported = new Reported(
        findings,
        kept.map(({ location }) => location),
      )
      const faulty = kept
        .filter(({ location }) => reported.has(location))
        .map((row) => {
          const faults = reported.faultsIn(row.location, cluesOf(row), row.tokens.length, row.side)
          return faults.length > 0 ? { ...row, faults } : row
        })
      // A row whose fault was waived is not a sound one, and is shown only where no row is faulty.
      const isSound = (row: TokenRow): boolean => faulty.length === 0 || !cluesOf(row).some((clue) => clue.stands())
      const others = kept.filter((row) => !reported.has(row.location) && isSound(row)).slice(0, SOUND_ROWS)
      const rows = [...faulty, ...others]
      if (rows.length === 0) return
      const first = `The first rows with each fault${others.length > 0 ? ', and then the first sound rows' : ''}.`
      const [title, note] = faulty.length > 0 ? ['Rows with faults', first] : ['Rows', 'The first rows.']
      const total = Math.max(checked, rows.length)
      context.views!.push(await batchView(rows, { title, note, total }, display.tokenizer, context.signal))
    },
  }
}

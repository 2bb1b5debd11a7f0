import type { Feed } from '../core/feed.js'
import { is } from '../core/options.js'
import { isIterable } from '../core/values.js'
import { rowsOf, type Rows } from '../data/rows.js'
import { namedEntries } from '../tokenizers/arguments.js'

/** What the data must not hold: one set of rows, or several by name. */
export type HeldOut = Rows | Record<string, Rows>

export function heldOutSets(preset: string, heldOut: HeldOut | undefined): Feed<unknown>[] {
  if (heldOut === undefined) return []
  if (!is.object.accepts(heldOut) || isIterable(heldOut)) return [rowsOf(preset, heldOut)]
  return namedEntries(preset, 'heldOut', heldOut, "{ test: dataset('test.csv') }").map(([, rows]) =>
    rowsOf(preset, rows),
  )
}

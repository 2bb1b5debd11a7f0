import type { RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import type { Feed } from '../core/feed.js'
import { assume } from '../core/part.js'
import { isRecord } from '../core/values.js'
import { asRow, firstStep, hasColumn, type Row } from '../io/columns.js'
import { readEach } from './misfits.js'

/**
 * Makes an item of each row, with the names that `namesIn` has found in its file so far. A trainer reads the same columns
 * of every row, so one that lacks a key has an empty cell there, and no other column stands in for it.
 */
export function readByFileColumns<T>(
  feed: Feed<unknown>,
  context: RunContext,
  namesIn: (row: Row) => string[],
  read: (entry: Entry<Row>, names: ReadonlySet<string>) => Entry<T>,
): Chunks<T> {
  const files = new Map<string | undefined, Set<string>>()
  async function* noting(): Chunks<unknown> {
    for await (const chunk of feed.read({ ...context, columns: undefined })) {
      for (const { value, location } of chunk) {
        if (!files.has(location.file)) files.set(location.file, new Set())
        for (const name of isRecord(value) ? namesIn(value) : []) files.get(location.file)!.add(name)
      }
      for (const [file, names] of context.part ? files : [])
        assume(context, `the columns of ${file}`, [...names].join())
      yield chunk
    }
  }
  return readEach(noting(), context, (entry) => read(asRow(entry), files.get(entry.location.file)!))
}

/** Tells which of these columns a row has. Most rows have the keys of the row before them, and then only paths can differ. */
export function createColumnFinder(names: readonly string[]): (row: Row) => string[] {
  let [keys, possible]: [string | undefined, readonly string[]] = [undefined, []]
  return (row) => {
    const own = Object.keys(row).join('\0')
    if (own !== keys) [keys, possible] = [own, names.filter((name) => firstStep(row, name))]
    return possible.filter((name) => hasColumn(row, name))
  }
}

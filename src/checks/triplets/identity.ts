// What makes two texts, rows or queries one.
import type { Entry } from '../../core/entry.js'
import { transform, type Feed } from '../../core/feed.js'
import { isRecord } from '../../core/values.js'
import { QUERIES, type Triplet } from '../../data/triplets.js'
import { cellOf, type Row } from '../../io/columns.js'
import { fold } from '../common/words.js'

const UNSEEN = /[\s\p{Default_Ignorable_Code_Point}]+/gu

/** Without case, spacing and Unicode form. Punctuation counts: `C++` is not `C`. */
export function keyOf(text: string): string {
  return fold(text).replace(UNSEEN, '')
}

/** An instruction for the encoder makes another task of the same query. */
export function instructionOf({ prompt, instruction }: Row): unknown {
  return prompt || instruction || undefined
}

/** For repeats. One query and positive with other negatives is another example. */
export function exampleOf(triplet: Triplet): Row {
  const tidy = (text: string): string => fold(text).replace(UNSEEN, ' ').trim()
  const [positives, negatives] = [triplet.positives, triplet.negatives].map((texts) => texts.map(tidy).sort())
  return { query: tidy(triplet.query), positives, negatives, instruction: instructionOf(triplet) }
}

/** Rows cut down to their query, where they have one. Training and test sets share their passages by design. */
export function queriesOf(rows: Feed<unknown>, named?: string): Feed<unknown> {
  const names = named === undefined ? QUERIES : [named, ...QUERIES]
  const pick = (entry: Entry<unknown>): Entry<unknown> => {
    const { value: row } = entry
    const query = isRecord(row) && names.map((name) => cellOf(row, name)).find((cell) => typeof cell === 'string')
    return typeof query === 'string' ? { ...entry, value: { query }, row: entry.row ?? (row as Row) } : entry
  }
  return { ...rows, read: (context) => transform(rows.read({ ...context, columns: undefined }), pick) }
}

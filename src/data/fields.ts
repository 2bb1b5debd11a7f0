import type { Entry } from '../core/entry.js'
import { transform, type Feed } from '../core/feed.js'
import { withRecipe } from '../core/recipe.js'
import type { Row } from '../io/columns.js'

/** Each row with these fields alone. */
export function withFields(rows: Feed<Row>, fields: string[]): Feed<Row> {
  function pick(entry: Entry<Row>): Entry<Row> {
    const value: Row = {}
    // A missing side of a pair is empty text, also in a column of messages.
    for (const name of fields) value[name] = entry.value[name] === '' ? undefined : entry.value[name]
    return { ...entry, row: entry.row ?? entry.value, value }
  }
  const read: Feed<Row>['read'] = (context) => transform(rows.read(context), pick)
  return withRecipe({ step: 'withFields', args: [rows, fields] }, { ...rows, read })
}

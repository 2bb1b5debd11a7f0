import { InputError } from '../core/errors.js'
import { transform, type Entry } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import { checkOptions, is, oneOf, type Rules } from '../core/options.js'
import { isRecord, kindOf } from '../core/values.js'
import type { Row } from './columns.js'
import { FORMATS } from './detect.js'
import { openSource, type Paths, type Source, type SourceOptions } from './source.js'
import { SPLIT_RULES } from './splits.js'
import { TEXT_FILE_RULES } from './text-file.js'

export type DatasetOptions = SourceOptions

export const DATASET_RULES: Rules<DatasetOptions> = {
  format: oneOf(...FORMATS),
  ...TEXT_FILE_RULES,
  ...SPLIT_RULES,
  expect: is.object,
}

/** Rows, as plain objects. A line of plain text is the row `{ text }`. */
export function dataset<T extends object = Row>(source: Paths, options?: DatasetOptions): Handle<T>
export function dataset<T extends object = Row>(source: Source<T>, options?: DatasetOptions): Handle<T>
export function dataset(source: unknown, options: DatasetOptions = {}): Handle<Row> {
  checkOptions('dataset', options, DATASET_RULES)
  const feed = openSource('dataset', source, options)
  return createHandle({ ...feed, read: (context) => transform(feed.read(context), asRow) })
}

export function asRow(entry: Entry<unknown>): Entry<Row> {
  const { value, location } = entry
  if (isRecord(value)) return entry as Entry<Row>
  if (typeof value === 'string') return { ...entry, value: { text: value } }
  throw new InputError(`This row is ${kindOf(value)}, not an object.`, {
    location,
    fix: 'Write each row as an object, such as {"text": "..."}.',
  })
}

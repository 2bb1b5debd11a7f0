import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { transform, type Feed } from '../core/feed.js'
import { callOn, createHandle, type Handle } from '../core/handle.js'
import { checkOptions, is, type Rules } from '../core/options.js'
import { withRecipe } from '../core/recipe.js'
import { formatPath, keysOf, SCHEMA_RULE, type Schema, type SchemaResult } from '../core/schema.js'
import { asRow, type Row } from '../io/columns.js'
import { FILE_RULES, openSource, type Paths, type Source, type SourceOptions } from '../io/source.js'
import { readEach } from './misfits.js'

export type DatasetOptions = SourceOptions

export const DATASET_RULES: Rules<DatasetOptions> = { ...FILE_RULES, expect: is.object }

/** Rows as a schema's output, with its type. The first row that fails it throws. */
export function dataset<Output>(
  source: Source<object>,
  options: DatasetOptions & { schema: Schema<unknown, Output> },
): Handle<Output>
/** Rows, as plain objects. A line of plain text is the row `{ text }`. */
export function dataset<T extends object = Row>(source: Paths, options?: DatasetOptions): Handle<T>
export function dataset<T extends object = Row>(source: Source<T>, options?: DatasetOptions): Handle<T>
export function dataset(source: unknown, options: DatasetOptions & { schema?: Schema } = {}): Handle<unknown> {
  checkOptions('dataset', options, { ...DATASET_RULES, schema: SCHEMA_RULE })
  const feed = openSource('dataset', source, options)
  const { schema } = options
  if (!schema) {
    const rows: Feed<Row> = { ...feed, read: (context) => readEach(feed.read(context), context, asRow) }
    return createHandle(withRecipe({ step: 'dataset', args: [feed.origin, options] }, rows))
  }
  const parse = callOn('The schema', (row: Row) => schema['~standard'].validate(row), asOutput)
  return createHandle({
    ...feed,
    recipe: 'its schema exists only in this process. Check it with toMatchRowSchema',
    read: (context) => transform(feed.read({ ...context, columns: undefined }), (entry) => parse(asRow(entry))),
  })
}

function asOutput({ location }: Entry<Row>, result: SchemaResult<unknown>): Entry<unknown> {
  if (!result.issues) return { value: result.value, location }
  const [issue = { message: '' }] = result.issues
  throw new InputError('This row does not satisfy the schema.', {
    location,
    evidence: `${formatPath(keysOf(issue))}: ${issue.message.slice(0, 200)}`,
    fix: 'To see every such row, check the rows without a schema: expect(dataset(source)).toMatchRowSchema(schema).',
  })
}

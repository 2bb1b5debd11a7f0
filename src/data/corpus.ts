import { groupColumns, type RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import { InputError, locateThrow } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import type { Location } from '../core/location.js'
import { figure } from '../core/numbers.js'
import { checkOptions, either, is } from '../core/options.js'
import { quote } from '../core/quote.js'
import { withRecipe } from '../core/recipe.js'
import { countText } from '../core/text.js'
import { kindOf, toJson } from '../core/values.js'
import { asRow, findColumn, holdsValue, missingColumn, readColumn, type Row } from '../io/columns.js'
import { MAX_DOCUMENT_LENGTH } from '../io/limits.js'
import { openSource, type Paths, type Source } from '../io/source.js'
import { DATASET_RULES, type DatasetOptions } from './dataset.js'
import { readEach } from './misfits.js'

/** Documents, as strings. */
export type Corpus = Handle<string>

export interface CorpusOptions<T = Row> extends DatasetOptions {
  /** The column that holds the text (default `text`), or a function that builds it from a row. */
  text?: string | ((row: T) => unknown)
  /** Columns of counts. `characters` and `bytes` are verified; `words` replaces our own count. */
  counts?: { characters?: string; bytes?: string; words?: string }
  /** In characters. Default: 16 million. */
  maxDocumentLength?: number
}

/** The documents of a source: a column of its rows, or the lines of plain text. */
export function corpus<T extends object = Row>(source: Paths, options?: CorpusOptions<T>): Corpus
export function corpus<T extends object = Row>(source: Source<T | string>, options?: CorpusOptions<T>): Corpus
export function corpus(source: unknown, options: CorpusOptions = {}): Corpus {
  checkOptions('corpus', options, {
    text: either(is.string, is.function),
    counts: is.object,
    maxDocumentLength: is.countOrAll,
    ...DATASET_RULES,
  })
  checkOptions('corpus, in counts', options.counts ?? {}, { characters: is.string, bytes: is.string, words: is.string })
  const { text = 'text' } = options
  // A function may read any columns.
  const recognises = typeof text === 'string' ? (row: Row) => holdsValue(row, text) : undefined
  const feed = openSource('corpus', source, { ...options, recognises })
  const read: Feed<string>['read'] = (context) => readDocuments(feed, options, context)
  if (typeof text === 'string')
    return createHandle(withRecipe({ step: 'corpus', args: [feed.origin, options] }, { ...feed, read }))
  return createHandle({
    ...feed,
    read,
    recipe: 'the function in the option text exists only in this process. Name a column',
  })
}

const NAME_THE_COLUMN = `Name the column that holds the text, as in corpus(source, { text: 'content' }).`

export async function* readDocuments(
  feed: Pick<Feed<unknown>, 'read'>,
  { text = 'text', counts, maxDocumentLength = MAX_DOCUMENT_LENGTH }: CorpusOptions,
  context: RunContext,
): Chunks<string> {
  const everFound = new Map<string, boolean>()
  const limited = (entry: Entry<string>): Entry<string> => {
    if (entry.value.length <= maxDocumentLength) return entry
    throw new InputError(
      `This document has ${figure(entry.value.length)} characters, and the limit is ${figure(maxDocumentLength)}.`,
      {
        location: entry.location,
        fix: 'Split it, or raise maxDocumentLength.',
      },
    )
  }
  const needed = [text, ...Object.values(counts ?? {}), ...groupColumns(context)].filter(
    (name) => typeof name === 'string',
  )
  yield* readEach(
    feed.read({ ...context, columns: typeof text === 'string' ? needed : undefined }),
    context,
    (entry) => {
      // A plain string is a document already, whatever the other files of the source call their column.
      if (typeof entry.value === 'string' && typeof text === 'string' && !counts) return limited(entry as Entry<string>)
      const { value: row, location } = asRow(entry)
      const value =
        typeof text === 'string'
          ? readColumn(row, text, location, NAME_THE_COLUMN, 'text')
          : build(text, row, location, everFound)
      if (typeof value !== 'string') {
        const what = typeof text === 'string' ? `The column ${quote(text)} holds` : 'The text function returned'
        throw new InputError(`${what} ${kindOf(value)}, not text.`, {
          location,
          fix: `Mend the row, or leave such rows out: corpus(dataset(source).filter((row) => ...)).`,
        })
      }
      return limited({ value, location, row, words: counts && declaredWords(value, row, counts, location) })
    },
  )
  for (const [name, found] of everFound) {
    if (!found) context.notes.add(`The text function read the column ${quote(name)}, which no row has.`)
  }
}

/** Calls the user's function while watching it, because a mistyped column would put "undefined" in every document. */
function build(text: (row: Row) => unknown, row: Row, location: Location, everFound: Map<string, boolean>): unknown {
  let missing: string | undefined
  const watched = new Proxy(row, {
    get(_, name) {
      if (typeof name === 'symbol' || name === 'toJSON' || (name in row && !Object.hasOwn(row, name)))
        return Reflect.get(row, name)
      const key = findColumn(row, name)
      if (key === undefined) missing ??= name
      everFound.set(name, key !== undefined || everFound.get(name) === true)
      return key === undefined ? undefined : row[key]
    },
  })
  const blame = (name: string): Error =>
    missingColumn(row, name, location, 'The text function reads it. Check its spelling.')
  let value: unknown
  try {
    value = text(watched)
  } catch (error) {
    throw missing !== undefined && error instanceof TypeError
      ? blame(missing)
      : locateThrow(error, 'The text function', location)
  }
  if (missing === undefined || !String(value).includes('undefined')) return value
  if (toJson(row).includes('undefined')) return value
  throw blame(missing)
}

function declaredWords(
  text: string,
  row: Row,
  counts: NonNullable<CorpusOptions['counts']>,
  location: Location,
): number | undefined {
  const declared = (column: string): number => {
    const cell = readColumn(row, column, location, 'Check the names in the option counts.')
    const count =
      typeof cell === 'bigint' || (typeof cell === 'string' && /^\s*\d+(\.0*)?\s*$/.test(cell)) ? Number(cell) : cell
    if (Number.isSafeInteger(count) && (count as number) >= 0) return count as number
    throw new InputError(`The column ${quote(column)} does not hold a count.`, {
      location,
      evidence: `It holds ${quote(String(cell))}.`,
    })
  }
  const real = countText(text)
  for (const unit of ['characters', 'bytes'] as const) {
    const column = counts[unit]
    if (column === undefined || declared(column) === real[unit]) continue
    throw new InputError(
      `The column ${quote(column)} says ${figure(declared(column))} ${unit}, but the text has ${figure(real[unit])}.`,
      {
        location,
        fix: 'The text changed after it was counted, or was counted another way: characters are code points, and bytes are UTF-8.',
      },
    )
  }
  return counts.words === undefined ? undefined : declared(counts.words)
}

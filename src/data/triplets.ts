import type { Entry } from '../core/entry.js'
import { transform, type Feed } from '../core/feed.js'
import type { Location } from '../core/location.js'
import { either, is, type Rules } from '../core/options.js'
import { withRecipe } from '../core/recipe.js'
import { isRecord } from '../core/values.js'
import { TRIPLET_NAMES } from '../io/column-names.js'
import { cellOf, findColumn, missingColumn, type Row } from '../io/columns.js'
import { unpack } from '../io/text/cells.js'
import { isEmptyCell, wrongCell } from './conversations/cells.js'
import { createColumnFinder, readByFileColumns } from './file-columns.js'

export interface TripletColumns {
  /** The column of the query. Default: `query`, `anchor` or `question`. */
  query?: string
  /** The column of the text that answers it, or of a list of them. Default: `pos`, `positive` or the like. */
  positive?: string
  /** The column or columns of texts that do not. Default: `neg`, `negative`, `negative_1` and so on. */
  negative?: string | readonly string[]
}

export const TRIPLET_RULES: Rules<TripletColumns> = {
  query: is.string,
  positive: is.string,
  negative: either(is.string, is.strings),
}

export interface TripletText {
  /** Where the row has it: `neg[2]`. */
  path: string
  text: string
  title?: string
}

/** A row, taken apart. */
export interface TripletParts {
  row: Row
  query: TripletText
  positives: TripletText[]
  negatives: TripletText[]
  columns: { query: string; positive: string; negatives: string[] }
  /** Each column holds one text, as sentence-transformers wants. */
  isFlat: boolean
  /** The columns of scores that rows of its file have. */
  scored: string[]
}

/** With the columns of its row. A passage's title stands before its text. */
export interface Triplet {
  query: string
  positives: string[]
  negatives: string[]
  [column: string]: unknown
}

declare module '../core/feed.js' {
  interface Traits {
    tripletParts?: boolean
  }
}

export const QUERIES = [...TRIPLET_NAMES.queries, ...TRIPLET_NAMES.loosely.queries]
const POSITIVES = [...TRIPLET_NAMES.positives, ...TRIPLET_NAMES.loosely.positives]
/** What sentence-transformers takes for a label, and no input. */
export const LABELS = ['label', 'labels', 'score', 'scores']
const SCORES = ['pos_scores', 'neg_scores', ...LABELS]
const NAME_THE_COLUMNS = `Name the columns, as in { query: 'ask', positive: 'good', negative: 'bad' }.`

export function tripletPartsOf(feed: Feed<unknown>, named: TripletColumns = {}): Feed<TripletParts> {
  if (feed.traits?.tripletParts) return feed as Feed<TripletParts>
  const queries = named.query === undefined ? QUERIES : [named.query]
  const positives = named.positive === undefined ? POSITIVES : [named.positive]
  const negatives = named.negative === undefined ? undefined : [named.negative].flat()
  const isNegative = (name: string): boolean => negatives?.includes(name) ?? TRIPLET_NAMES.negative.test(name.trim())
  const findNames = createColumnFinder([...queries, ...positives, ...(negatives ?? [])])
  const namesIn = (row: Row): string[] => [
    ...findNames(row),
    ...Object.keys(row).filter((key) => isNegative(key) || (SCORES.includes(key) && !isEmptyCell(row[key]))),
  ]

  function read({ value: row, location, row: source }: Entry<Row>, names: ReadonlySet<string>): Entry<TripletParts> {
    const pick = (usual: readonly string[], shown: string): string => {
      const name = usual.find((each) => names.has(each))
      if (name !== undefined) return findColumn(row, name) ?? name
      throw missingColumn(row, shown, location, NAME_THE_COLUMNS, 'query', 'positive', 'negative')
    }
    const columns = {
      query: pick(queries, named.query ?? 'query'),
      positive: pick(positives, named.positive ?? 'positive'),
      negatives: negatives?.map((name) => pick([name], name)) ?? [...names].filter(isNegative),
    }
    const [positive, ...others] = [columns.positive, ...columns.negatives].map((name) => listIn(cellOf(row, name)))
    const isFlat = [positive, ...others].every((cell) => typeof cell !== 'object' || cell === null)
    const textsIn = (cell: unknown, column: string): TripletText[] => {
      if (Array.isArray(cell)) return cell.map((item, i) => readText(item, `${column}[${i}]`, location))
      // Beside lists, a null is a list that was left out.
      return isEmptyCell(cell) && !isFlat ? [] : [readText(cell, column, location)]
    }
    const value = {
      row,
      query: readText(cellOf(row, columns.query), columns.query, location),
      positives: textsIn(positive, columns.positive),
      negatives: others.flatMap((cell, i) => textsIn(cell, columns.negatives[i]!)),
      columns,
      isFlat,
      scored: SCORES.filter((name) => names.has(name)),
    }
    return { value, location, row: source ?? row }
  }
  const columns = { query: named.query, positive: named.positive, negative: named.negative }
  return withRecipe<Feed<TripletParts>>(
    { step: 'tripletPartsOf', args: [feed, columns] },
    {
      ...feed,
      traits: { ...feed.traits, tripletParts: true },
      read: (context) => readByFileColumns(feed, context, namesIn, read),
    },
  )
}

/** A table may have a list as text. Where that holds no texts or passages, as `[1, 2]` does, it is itself the passage. */
function listIn(cell: unknown): unknown {
  const list = unpack(cell)
  const isPassage = (item: unknown): boolean => typeof item === 'string' || item === null || bodyOf(item) !== undefined
  return (Array.isArray(list) ? list.every(isPassage) : isPassage(list)) ? list : cell
}

function bodyOf(passage: unknown): unknown {
  const key = isRecord(passage) && ['text', 'content', 'contents'].find((each) => each in passage)
  return key ? (passage[key] ?? null) : undefined
}

function readText(cell: unknown, path: string, location: Location): TripletText {
  const asText = (value: unknown): string => (isEmptyCell(value) ? '' : String(value as string))
  if (typeof cell !== 'object' || cell === null) return { path, text: asText(cell) }
  const body = bodyOf(cell)
  if (body === undefined || (typeof body === 'object' && body !== null))
    throw wrongCell(
      path,
      cell,
      'text',
      location,
      'Write a string, or a passage such as {"title": "...", "text": "..."}.',
    )
  return { path, text: asText(body), title: asText((cell as Row).title) || undefined }
}

export function withTitle({ title, text }: TripletText): string {
  return title === undefined ? text : `${title} ${text}`
}

export function tripletsOf(parts: Feed<TripletParts>): Feed<Triplet> {
  const join = (entry: Entry<TripletParts>): Entry<Triplet> => {
    const { row, query, positives, negatives } = entry.value
    const texts = { query: withTitle(query), positives: positives.map(withTitle), negatives: negatives.map(withTitle) }
    return { ...entry, value: { ...row, ...texts } }
  }
  return withRecipe<Feed<Triplet>>(
    { step: 'tripletsOf', args: [parts] },
    { ...parts, traits: undefined, read: (context) => transform(parts.read(context), join) },
  )
}

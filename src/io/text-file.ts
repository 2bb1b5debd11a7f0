import { constants } from 'node:buffer'
import { getBOMEncoding } from '@exodus/bytes/encoding.js'
import type { RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { transform } from '../core/feed.js'
import { is, oneOf, rule, wholeFrom, type Rules } from '../core/options.js'
import { decodeText, standardName } from './decode.js'
import {
  detectFormat,
  refuseBinary,
  refuseLfsPointer,
  refuseUnmarkedText,
  refuseWebPage,
  type Format,
} from './detect.js'
import type { Recognises } from './kinds.js'
import { DEFAULT_LIMITS, type Limits } from './limits.js'
import type { Slice } from './paths.js'
import { peek } from './peek.js'
import { BrokenLines } from './text/broken-lines.js'
import { findLayout, type CsvOptions } from './text/csv-layout.js'
import { readCsv } from './text/csv.js'
import { rowsUnder, unwrap } from './text/json-wrappers.js'
import { parseRows, readJson, spansLines } from './text/json.js'
import { readLines, readText, SPLITS, type SplitBy } from './text/lines.js'

export interface TextFileOptions extends CsvOptions, Partial<Limits> {
  /** The key of a JSON object under which its rows are. */
  field?: string
  /** By default UTF-8, or what a byte order mark says. */
  encoding?: string
  /** What a document of plain text is: a `line` (default), a `paragraph` or the whole `file`. */
  splitBy?: SplitBy
}

export const TEXT_FILE_RULES: Rules<TextFileOptions> = {
  encoding: is.string,
  delimiter: is.string,
  columns: rule('an array of distinct names', (value) => {
    return is.strings.accepts(value) && new Set(value as string[]).size === ((value as string[]).length || -1)
  }),
  headerLine: wholeFrom(1),
  quotes: is.boolean,
  splitBy: oneOf(...SPLITS),
  field: is.string,
  maxRowLength: is.countOrAll,
  maxDepth: is.countOrAll,
}

/** What the source that a file belongs to tells the reader of JSON. */
export interface JsonReading {
  recognises?: Recognises
  isAlone?: boolean
  /** Without it, the first broken line throws. */
  broken?: BrokenLines
}

const HEAD = 60_000

export interface TextBytes {
  /** The first of them. */
  start: Buffer
  bytes: AsyncIterable<Buffer>
  readAgain: () => AsyncIterable<Buffer>
}

type TextOptions = TextFileOptions & JsonReading & { format?: Format }

interface OpenText {
  encoding: string
  format: Format
  head: string
  /** Whether the head is all of it. */
  whole: boolean
  text: AsyncIterable<string>
}

async function openText({ start, bytes, readAgain }: TextBytes, file: string, options: TextOptions): Promise<OpenText> {
  refuseBinary(file, start)
  const encoding = getBOMEncoding(start) ?? options.encoding ?? 'utf-8'
  const { head: pieces, whole, all: text } = await peek(decodeText(bytes, readAgain, encoding, file), HEAD)
  const head = pieces.join('')
  refuseUnmarkedText(file, head, "Save it as UTF-8, or name its encoding: { encoding: 'utf-16le' } or 'utf-16be'.")
  refuseLfsPointer(file, head)
  if (options.format !== 'text' && !/\.x?html?(\.gz|\.zstd?)?$/i.test(file)) refuseWebPage(file, head)
  const format = options.format ?? detectFormat(file, head)
  if (format === 'text' && !options.format && head.split('\0').length > head.length / 20 + 2)
    throw new InputError('This file holds binary data, not text.', { location: { file } })
  return { encoding, format, head, whole, text }
}

function limitsOf({
  maxRowLength = DEFAULT_LIMITS.maxRowLength,
  maxDepth = DEFAULT_LIMITS.maxDepth,
}: TextOptions): Limits {
  // No string can be longer than this, whatever the option says.
  return { maxRowLength: Math.min(maxRowLength, constants.MAX_STRING_LENGTH - 2 ** 20), maxDepth }
}

/** What each line holds, in a file that can be read from any line on. */
export async function formatOfLines(
  stored: TextBytes,
  file: string,
  options: TextOptions,
): Promise<'jsonl' | 'text' | undefined> {
  const { encoding, format, head } = await openText(stored, file, options)
  if (standardName(encoding) !== 'utf-8') return undefined
  if (format === 'text') return (options.splitBy ?? 'line') === 'line' ? 'text' : undefined
  const isJson = (format === 'json' || format === 'jsonl') && options.field === undefined
  return isJson && head.trimStart().startsWith('{') && !spansLines(head) ? 'jsonl' : undefined
}

/** The values in some lines of such a file. */
export function readSliceOfLines(
  { bytes, readAgain }: Omit<TextBytes, 'start'>,
  file: string,
  { format, first }: NonNullable<Slice['lines']>,
  options: TextOptions,
  { part }: RunContext,
): Chunks<unknown> {
  const [limits, only] = [limitsOf(options), part?.only]
  const all = readLines(decodeText(bytes, readAgain, options.encoding ?? 'utf-8', file, first), file, limits, first)
  const lines = only ? transform(all, (entry) => (only.has(entry.location.line!) ? entry : undefined)) : all
  return format === 'text' ? lines : parseRows(lines, limits, { isLines: true, broken: options.broken })
}

/** The values in the bytes of a text, JSON or CSV file. */
export async function* readTextFile(
  stored: TextBytes,
  file: string,
  options: TextOptions,
  context: RunContext,
): Chunks<unknown> {
  const { format, head, whole, text } = await openText(stored, file, options)
  const [limits, { field }] = [limitsOf(options), options]
  if (format === 'json' || format === 'jsonl') {
    const objects = readJson(text, head, file, limits, options.broken)
    if (field !== undefined) return yield* rowsUnder(field, objects)
    // Among other shards of JSON Lines, a file of one line is one row.
    const isLines = options.format === 'jsonl' || (format === 'jsonl' && options.isAlone === false)
    return yield* head.trimStart().startsWith('{') && !isLines ? unwrap(objects, options.recognises) : objects
  }
  if (format === 'text') return yield* readText(text, file, options.splitBy ?? 'line', limits)
  if (head.startsWith('```')) {
    throw new InputError('This table is wrapped in a Markdown code fence.', {
      location: { file, line: 1 },
      fix: 'Remove the first line and the last.',
    })
  }
  const layout = findLayout(head, whole, format === 'tsv' ? '\t' : ',', options, file)
  yield* readCsv(text, file, layout, options, limits, context.notes)
}

import { constants } from 'node:buffer'
import { getBOMEncoding } from '@exodus/bytes/encoding.js'
import type { RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { is, oneOf, rule, wholeFrom, type Rules } from '../core/options.js'
import { decodeText } from './decode.js'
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
import { peek } from './peek.js'
import { BrokenLines } from './text/broken-lines.js'
import { findLayout, type CsvOptions } from './text/csv-layout.js'
import { readCsv } from './text/csv.js'
import { rowsUnder, unwrap } from './text/json-wrappers.js'
import { readJson } from './text/json.js'
import { readText, SPLITS, type SplitBy } from './text/lines.js'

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

/** The values in the bytes of a text, JSON or CSV file, which begin with `start`. */
export async function* readTextFile(
  start: Buffer,
  bytes: AsyncIterable<Buffer>,
  readAgain: () => AsyncIterable<Buffer>,
  file: string,
  options: TextFileOptions & JsonReading & { format?: Format },
  context: RunContext,
): Chunks<unknown> {
  refuseBinary(file, start)
  const encoding = getBOMEncoding(start) ?? options.encoding ?? 'utf-8'
  const { head: pieces, whole, all: text } = await peek(decodeText(bytes, readAgain, encoding, file), HEAD)
  const head = pieces.join('')
  refuseUnmarkedText(file, head, "Save it as UTF-8, or name its encoding: { encoding: 'utf-16le' } or 'utf-16be'.")
  refuseLfsPointer(file, head)
  if (options.format !== 'text' && !/\.x?html?(\.gz|\.zstd?)?$/i.test(file)) refuseWebPage(file, head)

  const format = options.format ?? detectFormat(file, head)
  const { maxRowLength = DEFAULT_LIMITS.maxRowLength, maxDepth = DEFAULT_LIMITS.maxDepth, field } = options
  // No string can be longer than this, whatever the option says.
  const limits = { maxRowLength: Math.min(maxRowLength, constants.MAX_STRING_LENGTH - 2 ** 20), maxDepth }
  if (format === 'json' || format === 'jsonl') {
    const objects = readJson(text, head, file, limits, options.broken)
    if (field !== undefined) return yield* rowsUnder(field, objects)
    // Among other shards of JSON Lines, a file of one line is one row.
    const isLines = options.format === 'jsonl' || (format === 'jsonl' && options.isAlone === false)
    return yield* head.trimStart().startsWith('{') && !isLines ? unwrap(objects, options.recognises) : objects
  }
  if (format === 'text') {
    if (!options.format && head.split('\0').length > head.length / 20 + 2) {
      throw new InputError('This file holds binary data, not text.', { location: { file } })
    }
    return yield* readText(text, file, options.splitBy ?? 'line', limits)
  }
  if (head.startsWith('```')) {
    throw new InputError('This table is wrapped in a Markdown code fence.', {
      location: { file, line: 1 },
      fix: 'Remove the first line and the last.',
    })
  }
  const layout = findLayout(head, whole, format === 'tsv' ? '\t' : ',', options, file)
  yield* readCsv(text, file, layout, options, limits, context.notes)
}

import type { RunContext } from '../core/context.js'
import { InputError } from '../core/errors.js'
import type { Chunks } from '../core/feed.js'
import { is, oneOf, rule, wholeFrom, type Rules } from '../core/options.js'
import { decodeText, evidentEncoding } from './decode.js'
import { detectFormat, refuseBinary, refuseLfsPointer, refuseWebPage, type Format } from './detect.js'
import { findLayout, type CsvOptions } from './formats/csv-layout.js'
import { readCsv } from './formats/csv.js'
import { readJson } from './formats/json.js'
import { readText, SPLITS, type SplitBy } from './formats/lines.js'
import { peek } from './peek.js'

export interface TextFileOptions extends CsvOptions {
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
  splitBy: oneOf(...SPLITS),
}

const HEAD = 60_000

/** The values in the bytes of a text, JSON or CSV file. */
export async function* readTextFile(
  stream: AsyncIterable<Buffer>,
  file: string,
  options: TextFileOptions & { format?: Format },
  context: RunContext,
): Chunks<unknown> {
  const bytes = await peek(stream, 1024)
  const start = Buffer.concat(bytes.head)
  refuseBinary(file, start)
  const encoding = evidentEncoding(start) ?? options.encoding ?? 'utf-8'
  const { head: pieces, whole, all: text } = await peek(decodeText(bytes.all, encoding, file), HEAD)
  const head = pieces.join('')
  refuseLfsPointer(file, head)
  if (options.format !== 'text' && !/\.x?html?(\.gz)?$/i.test(file)) refuseWebPage(file, head)

  const format = options.format ?? detectFormat(file, head)
  if (format === 'json' || format === 'jsonl') return yield* readJson(text, head, file)
  if (format === 'text') {
    if (!options.format && head.split('\0').length > head.length / 20 + 2) {
      throw new InputError('This file holds binary data, not text.', { location: { file } })
    }
    return yield* readText(text, file, options.splitBy ?? 'line')
  }
  const layout = findLayout(head, whole, format === 'tsv' ? '\t' : ',', options, file)
  if (layout.firstLine > 1 && !options.headerLine && !/^\s/.test(head)) {
    context.notes.add(
      `${file}: the table starts on line ${layout.firstLine}; what stands above it was taken for a title.`,
    )
  }
  yield* readCsv(text, file, layout, options.columns)
}

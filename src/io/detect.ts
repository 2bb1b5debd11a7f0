import { InputError } from '../core/errors.js'
import { isRecord } from '../core/values.js'
import { AGAIN } from './damage.js'
import { tryParse } from './text/json-value.js'

export const FORMATS = ['text', 'jsonl', 'json', 'csv', 'tsv', 'parquet', 'arrow'] as const
export type Format = (typeof FORMATS)[number]

const EXTENSIONS = new Map<string, Format>([
  ['txt', 'text'],
  ['text', 'text'],
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['json', 'json'],
  ['csv', 'csv'],
  ['tsv', 'tsv'],
  ['tab', 'tsv'],
  ['parquet', 'parquet'],
  ['pq', 'parquet'],
  ['arrow', 'arrow'],
  ['arrows', 'arrow'],
  ['feather', 'arrow'],
  ['ipc', 'arrow'],
])

export function formatByName(name: string): Format | undefined {
  return EXTENSIONS.get(/\.(\w+)$/.exec(name.replace(/\.(gz|gzip|zst|zstd)$/i, ''))?.[1]?.toLowerCase() ?? '')
}

export function isCsv(name: string | undefined): boolean {
  return /^[ct]sv$/.test(formatByName(name ?? '') ?? '')
}

export const TABLE_NAMES = { parquet: 'Parquet', arrow: 'Arrow' }
export type TableFormat = keyof typeof TABLE_NAMES

export function isTableFormat(format: Format | undefined): format is TableFormat {
  return format === 'parquet' || format === 'arrow'
}

/** The binary format that the first bytes prove. A line of text may start with PAR1 too. */
export function tableByContent(head: Buffer, claimed?: Format): TableFormat | undefined {
  const start = head.toString('latin1', 0, 8)
  if (start.startsWith('ARROW1\0') || start.startsWith('\xff\xff\xff\xff')) return 'arrow'
  // A stream from before Arrow 0.15 has no marker: it starts with the length of its schema, and a small offset into it.
  if (
    claimed === 'arrow' &&
    head.length >= 8 &&
    head[0]! % 4 === 0 &&
    head[3] === 0 &&
    head.readUInt32LE(4) <= 32 &&
    head[4]! > 0
  )
    return 'arrow'
  return start.startsWith('PAR1') && head[4]! < 0x20 && !/[\t\n\r]/.test(start[4]!) ? 'parquet' : undefined
}

/** The format of a text file: by its content where that plainly is JSON, and else by its name. */
export function detectFormat(name: string, head: string): Format {
  const named = formatByName(name)
  if (named === 'json' || named === 'jsonl') return named
  // Under the name of a binary format, only JSON is let through to be read as text.
  if (isTableFormat(named)) return 'json'
  if (/^\s*\[\s*\{\s*"[^"\n]*"\s*:/.test(head)) return 'json'
  const lines = head.trimStart().split('\n', 4)
  const complete = lines.slice(0, -1).filter((line) => line.trim() !== '')
  const isObject = (line: string): boolean => isRecord(tryParse(line))
  const isJsonLines = complete.length > 0 ? complete.every(isObject) : /^\{\s*"[^"]*"\s*:/.test(lines[0]!)
  return isJsonLines ? 'jsonl' : (named ?? 'text')
}

const UNPACK = 'Unpack it first. Gzip and zstd are read as they are.'
const EXPORT = 'Export its rows as JSON Lines or CSV.'

/** What a file is, by its first bytes read as Latin-1, and what to do about it. */
// oxlint-disable no-control-regex
const NOT_TEXT: [start: RegExp, what: string, fix: string][] = [
  [/^PARE[^]{3}\0/, 'an encrypted Parquet file', 'Decrypt it first.'],
  [/^FEA1\0/, 'a Feather file of version 1', 'Write it again as version 2, which is the default.'],
  [/^\x28\xb5\x2f\xfd/, 'compressed twice', 'Unpack it once.'],
  [/^PK\x03\x04/, 'a ZIP archive or an Excel workbook', 'Unpack it, or save the sheet as CSV.'],
  [/^\xd0\xcf\x11\xe0/, 'an Excel 97 workbook', 'Save the sheet as CSV.'],
  [/^BZh[1-9]1AY&SY/, 'compressed with bzip2', UNPACK],
  [/^\xfd7zXZ\0/, 'compressed with xz', UNPACK],
  [/^\x1f\x8b/, 'gzipped twice', 'Unpack it once.'],
  [/^[^]{257}ustar( {2})?\0/, 'a tar archive', UNPACK],
  [/^(\xff\xfe\0\0|\0\0\xfe\xff)/, 'UTF-32 text', 'Save it as UTF-8.'],
  [/^%PDF-\d/, 'a PDF', 'Extract its text first.'],
  [/^\x93NUMPY/, 'a NumPy array', 'Read token ids with shards() or batches().'],
  [/^\x80[\x02-\x05]/, 'a Python pickle', EXPORT],
]
// oxlint-enable no-control-regex

export function refuseBinary(file: string, head: Buffer): void {
  const start = head.toString('latin1', 0, 512)
  const [, what, fix] = NOT_TEXT.find(([magic]) => magic.test(start)) ?? []
  if (what) throw new InputError(`This is ${what}, which cannot be read as rows.`, { location: { file }, fix })
}

/** The zero bytes of UTF-16 are valid UTF-8, so no decoder objects to them. */
export function refuseUnmarkedText(file: string, head: string, fix = 'Save it as UTF-8.'): void {
  // oxlint-disable-next-line no-control-regex
  if (head.split(/\0+/).length <= head.length / 20 + 2) return
  throw new InputError('This file is full of zero bytes: it is UTF-16 without a byte order mark, UTF-32 or binary.', {
    location: { file },
    fix,
  })
}

export function refuseLfsPointer(file: string, head: string): void {
  if (!head.startsWith('version https://git-lfs.github.com/spec/')) return
  throw new InputError('This is a Git LFS pointer, not the file that it stands for.', {
    location: { file },
    fix: 'Run `git lfs pull`. In GitHub Actions, give actions/checkout the option `lfs: true`.',
  })
}

export function refuseWebPage(file: string, head: string): void {
  if (/^<\?xml[^>]*>\s*<Error>\s*<Code>/.test(head))
    throw new InputError("This is a storage server's error, saved in place of the file.", {
      location: { file },
      fix: AGAIN,
    })
  if (!/^\s*(<!doctype html|<html[\s>])/i.test(head)) return
  throw new InputError('This is an HTML page, probably an error or sign-in page saved in place of the file.', {
    location: { file },
    fix: 'Download the raw file again.',
  })
}

import type { Chunks, Entry } from '../../core/entry.js'
import { isBlank } from '../../core/text.js'
import { rowTooLong, type Limits } from '../limits.js'

export const SPLITS = ['line', 'paragraph', 'file'] as const
export type SplitBy = (typeof SPLITS)[number]

/** Turns CRLF and a lone CR into LF, as Python does when it reads text. */
export async function* unifyLineEnds(text: AsyncIterable<string>): AsyncIterable<string> {
  let afterReturn = false
  for await (const piece of text) {
    const rest: string = afterReturn && piece.startsWith('\n') ? piece.slice(1) : piece
    afterReturn = rest.endsWith('\r')
    yield rest.includes('\r') ? rest.replace(/\r\n?/g, '\n') : rest
  }
}

/** The lines that are not blank, without their ends. */
export async function* readLines(text: AsyncIterable<string>, file: string, limits: Limits, line = 1): Chunks<string> {
  let open = ''
  for await (const piece of unifyLineEnds(text)) {
    const chunk: Entry<string>[] = []
    let from = 0
    // Not split(), which is slower on long lines.
    for (let end = piece.indexOf('\n'); end !== -1; end = piece.indexOf('\n', from)) {
      const value = open + piece.slice(from, end)
      if (value.length > limits.maxRowLength) break
      if (!isBlank(value)) chunk.push({ value, location: { file, line } })
      line++
      open = ''
      from = end + 1
    }
    open += piece.slice(from)
    if (chunk.length > 0) yield chunk
    if (open.length > limits.maxRowLength) throw rowTooLong({ file, line }, limits, 'missing line breaks')
  }
  if (!isBlank(open)) yield [{ value: open, location: { file, line } }]
}

/** Plain text as documents. */
export function readText(text: AsyncIterable<string>, file: string, splitBy: SplitBy, limits: Limits): Chunks<string> {
  if (splitBy === 'file') return readWhole(text, file, limits)
  return splitBy === 'line' ? readLines(text, file, limits) : joinParagraphs(readLines(text, file, limits), limits)
}

async function* readWhole(text: AsyncIterable<string>, file: string, limits: Limits): Chunks<string> {
  let value = ''
  for await (const piece of unifyLineEnds(text)) {
    value += piece
    if (value.length > limits.maxRowLength) throw rowTooLong({ file, line: 1 }, limits, 'a better splitBy')
  }
  if (!isBlank(value)) yield [{ value, location: { file, line: 1 } }]
}

async function* joinParagraphs(lines: Chunks<string>, limits: Limits): Chunks<string> {
  let open: Entry<string> | undefined
  let nextLine = 0
  for await (const chunk of lines) {
    const closed: Entry<string>[] = []
    for (const entry of chunk) {
      if (open && entry.location.line === nextLine) open.value += `\n${entry.value}`
      else {
        if (open) closed.push(open)
        open = entry
      }
      if (open.value.length > limits.maxRowLength) break
      nextLine = entry.location.line! + 1
    }
    if (closed.length > 0) yield closed
    if (open && open.value.length > limits.maxRowLength) throw rowTooLong(open.location, limits, 'missing blank lines')
  }
  if (open) yield [open]
}

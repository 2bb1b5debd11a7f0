import { hiddenSlice } from '../../core/private/hide.js'
import { onBoundary, quote } from '../../core/quote.js'
import { toJson } from '../../core/values.js'
import { textsOf } from './passages.js'

const MOST_TEXTS = 3
const WIDTH = 36

/** One line to know an example by: the start of its text, or of each of its first few. */
export function excerptOf(example: unknown): string {
  const texts = textsOf(example, undefined, false).map(({ text }) => text)
  const cut = (text: string): string =>
    text.length > WIDTH ? `${quote(hiddenSlice(text, 0, onBoundary(text, WIDTH)))}…` : quote(text)
  const line = texts.length > 1 ? texts.slice(0, MOST_TEXTS).map(cut).join(', ') : quote(texts[0] ?? toJson(example))
  // Through a buffer, because a slice of a string keeps the whole of it in memory.
  return Buffer.from(line).toString()
}

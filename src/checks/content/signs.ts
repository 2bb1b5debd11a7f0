// One quick pass over a text tells which rules it is worth running. Most texts have none of these signs.
import { instantiate } from '../../core/wasm.js'

/** Twenty characters in a row that are ASCII and no space. */
export const LONG_RUN = 1
export const AT_SIGN = 2
/** Nine digits close together. */
export const DIGITS = 4
/** Four or more. */
export const QUESTION_MARKS = 8
/** `\` or `&`. */
export const ESCAPE = 16
/** `<`, `[` or `#`. */
export const TAG = 32

/** The kernel has one page of memory, and takes a longer text in pieces that overlap. */
const [PIECE, OVERLAP] = [32_000, 64]

let kernel: { memory: Buffer; signsOf: (length: number) => number } | undefined

function load(): NonNullable<typeof kernel> {
  const { memory, signsOf } = instantiate<'signsOf'>(new URL('./signs.wasm', import.meta.url))
  return { memory: Buffer.from(memory.buffer), signsOf }
}

export function signsOf(text: string): number {
  const { memory, signsOf: read } = (kernel ??= load())
  if (text.length <= PIECE) return read(memory.write(text, 'utf16le') >> 1)
  // Question marks are counted, and no piece has all of them.
  let signs = QUESTION_MARKS
  for (let from = 0; from < text.length; from += PIECE - OVERLAP) signs |= signsOf(text.slice(from, from + PIECE))
  return signs
}

import { LETTER, LOWER, MARK, NEWLINE, NUMBER, SPACE, SYMBOL, UPPER } from './bits.js'
import { CLASS_RUNS, NEWER_RUNS } from './unicode-table.js'

const BITS: Record<string, number> = {
  U: LETTER | UPPER,
  L: LETTER | LOWER,
  O: LETTER | UPPER | LOWER,
  M: MARK | UPPER | LOWER,
  N: NUMBER,
  S: SPACE,
  P: SYMBOL,
}

function expand(runs: string, values: Record<string, number>): Uint8Array {
  const table = new Uint8Array(new SharedArrayBuffer(0x110000))
  let from = 0
  for (const [, letter, length] of runs.replaceAll('\n', '').matchAll(/([A-Z])([\da-z]*)/g)) {
    const to = from + (length ? parseInt(length, 36) : 1)
    if (values[letter!]) table.fill(values[letter!]!, from, to)
    from = to
  }
  return table
}

let classTable: Uint8Array | undefined

/** The bits of each code point. 0 for one that a later Unicode may assign, whose text the reference engine must take. */
export function characterClasses(): Uint8Array {
  classTable ??= expand(CLASS_RUNS, BITS)
  classTable[0x0a] = classTable[0x0d] = SPACE | NEWLINE
  return classTable
}

let newer: Uint8Array | undefined

/** Whether the reference engine may normalise this text in another way than Node does. */
export function normalisesOtherwise(text: string, classes: Uint8Array): boolean {
  newer ??= expand(NEWER_RUNS, { Y: 1 })
  for (const character of text) {
    const point = character.codePointAt(0)!
    if (newer[point] || !classes[point]) return true
  }
  return false
}

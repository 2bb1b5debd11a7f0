import { scramble } from '../common/hash.js'
import { HashTable, type Hash } from '../common/tables.js'

const SHORTEST_ROW = 32
const MOST_SHIFTS = 256
const [A, B] = [0x2c1b3c6d, 0x297a2d3b]

/**
 * Tells how many repeats chance would give a loader that draws windows at random places, as nanoGPT's does. Such a
 * loader starts a few tokens before an earlier window just as often as it starts exactly on one, and any other never does.
 */
export class WindowOverlaps {
  private readonly starts = new HashTable()
  private readonly hash: Hash = { a: 0, b: 0, c: 0 }
  /** Over all rows, the share of its shifts at which each met the start of an earlier one. */
  private expected = 0

  add(ids: ArrayLike<number>, isNew: boolean): void {
    const { hash, starts } = this
    if (ids.length < SHORTEST_ROW) return
    const shifts = Math.min(MOST_SHIFTS, ids.length >> 1)
    const width = ids.length - shifts
    let [a, b, powerA, powerB] = [0, 0, 1, 1]
    for (let i = 0; i < width; i++) {
      a = (Math.imul(a, A) + scramble(ids[i]!)) | 0
      b = (Math.imul(b, B) + scramble(~ids[i]!)) | 0
      powerA = Math.imul(powerA, A)
      powerB = Math.imul(powerB, B)
    }
    const first = { a, b, c: width }
    let met = 0
    hash.c = width
    for (let i = 0; i < shifts; i++) {
      hash.a = a = (Math.imul(a, A) + scramble(ids[width + i]!) - Math.imul(scramble(ids[i]!), powerA)) | 0
      hash.b = b = (Math.imul(b, B) + scramble(~ids[width + i]!) - Math.imul(scramble(~ids[i]!), powerB)) | 0
      if (starts.get(hash) !== 0) met++
    }
    // Padding, or one token over and over, meets itself at every shift.
    if (isNew && isVaried(ids, width)) starts.add(first, 1)
    this.expected += met / shifts
  }

  /** Within five standard deviations. */
  explain(repeats: number): boolean {
    const { expected } = this
    return expected > 0 && repeats <= expected + 5 * Math.sqrt(expected) + 1
  }
}

function isVaried(ids: ArrayLike<number>, width: number): boolean {
  const seen = new Set<number>()
  for (let i = 0; i < width && seen.size < 8; i++) seen.add(ids[i]!)
  return seen.size === 8
}

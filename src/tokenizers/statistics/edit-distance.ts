import { letTimersRun } from '../../core/context.js'

type Units = Uint8Array | Uint32Array

const FIRST_BAND = 64
let masks: Int32Array | undefined

export function codePoints(text: string): Uint32Array {
  const points = new Uint32Array(text.length)
  let count = 0
  for (let i = 0; i < text.length; i++) if ((points[count++] = text.codePointAt(i)!) > 0xffff) i++
  return points.subarray(0, count)
}

/** The exact Levenshtein distance, in time that grows with length times distance, not with length squared. */
export async function editDistance(first: Units, second: Units, signal?: AbortSignal): Promise<number> {
  const shorter = Math.min(first.length, second.length)
  let head = 0
  while (head < shorter && first[head] === second[head]) head++
  let tail = 0
  while (head + tail < shorter && first[first.length - 1 - tail] === second[second.length - 1 - tail]) tail++
  const a = first.subarray(head, first.length - tail)
  const b = second.subarray(head, second.length - tail)

  let band = Math.abs(a.length - b.length) + FIRST_BAND
  for (;;) {
    const bound = await withinBand(a, b, band, signal)
    // A cheaper path outside the band would cost more than the band is wide just to get there.
    if (bound <= band) return bound
    band = Math.min(band * 4, bound)
  }
}

/**
 * Myers' bit-parallel method, on 32 rows of the table at a time and only on the columns within `band` of them.
 * The result is the cost of some path, so it is never less than the distance.
 */
async function withinBand(a: Units, b: Units, band: number, signal: AbortSignal | undefined): Promise<number> {
  /** How much each cell of the last finished row exceeds the cell to its left. */
  const steps = new Int8Array(b.length).fill(1)
  let from = 0
  /** The cell of the last finished row in column `from`. */
  let corner = 0
  for (let row = 0; row < a.length; row += 32) {
    if (row % 1024 === 992) await letTimersRun(signal)
    const rows = Math.min(32, a.length - row)
    for (; from < row - band; from++) corner += steps[from]!
    advance(a, row, rows, b, steps, from, Math.min(b.length, row + rows + band))
    corner += rows
  }
  for (; from < b.length; from++) corner += steps[from]!
  return corner
}

function advance(a: Units, row: number, rows: number, b: Units, steps: Int8Array, from: number, to: number): void {
  const matches = (masks ??= new Int32Array(0x110000))
  for (let i = 0; i < rows; i++) matches[a[row + i]!]! |= 1 << i
  const last = rows - 1
  let up = -1
  let down = 0
  for (let column = from; column < to; column++) {
    const step = steps[column]!
    const falls = step >>> 31
    const rises = (step + 1) >> 1
    const equal = matches[b[column]!]!
    const vertical = equal | down
    const horizontal = ((((equal | falls) & up) + up) ^ up) | equal | falls
    const rising = down | ~(horizontal | up)
    const falling = up & horizontal
    steps[column] = ((rising >>> last) & 1) - ((falling >>> last) & 1)
    const risen = (rising << 1) | rises
    up = (falling << 1) | falls | ~(vertical | risen)
    down = risen & vertical
  }
  for (let i = 0; i < rows; i++) matches[a[row + i]!] = 0
}

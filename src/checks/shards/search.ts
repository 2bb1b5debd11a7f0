import type { Values } from '../../io/arrays/values.js'

const MOST = 2 ** 31 - 1

/** Negative for an id under 0, over `last` or equal to the delimiter. One branch can then serve several ids. */
function sign(id: number, last: number, delimiter: number): number {
  return id | (last - id) | ((id ^ delimiter) - 1)
}

/** Finds delimiters, and values that are no id. Nearly all the time of a scan is spent here. */
export class Search {
  /** Always of one kind, because V8 makes a loop that has seen several kinds of array many times slower. */
  private ids = new Int32Array(0)
  private last = 0
  private delimiter = 0

  /** `delimiter` is NaN if there is none. */
  load(values: Values, vocabularySize: number, delimiter: number): void {
    if (this.ids.length < values.length) this.ids = new Int32Array(values.length)
    const { ids } = this
    ids.set(values)
    if (values[Symbol.toStringTag].startsWith('Float'))
      for (let i = 0; i < values.length; i++) if (ids[i] !== values[i]) ids[i] = -1
    this.last = Math.min(vocabularySize, MOST) - 1
    this.delimiter = Number.isNaN(delimiter) ? MOST : delimiter
  }

  /** The first such place from `from` on, or else `to`. */
  next(from: number, to: number): number {
    const { ids, last, delimiter } = this
    let i = from
    for (; i + 4 <= to; i += 4) {
      const front = sign(ids[i]!, last, delimiter) | sign(ids[i + 1]!, last, delimiter)
      if ((front | sign(ids[i + 2]!, last, delimiter) | sign(ids[i + 3]!, last, delimiter)) < 0) break
    }
    while (i < to && sign(ids[i]!, last, delimiter) >= 0) i++
    return i
  }
}

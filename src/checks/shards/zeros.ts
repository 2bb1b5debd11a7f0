import { plural } from '../../core/numbers.js'
import { Tally } from '../../core/tally.js'
import type { Piece } from '../../io/shards/shard.js'
import type { ScanOptions } from './result.js'

/** No text encodes to so many of one id in a row. A scan in steps of this size meets every such run. */
const SHORTEST = 16
/** Where 0 may pad, a run of this length is still longer than any row. */
const LONGER_THAN_A_ROW = 2 ** 15
/** Sequence lengths are multiples of this. */
const ROUND = 128
/** So many runs that each follow a document are the shard's way to fill its rows. */
const REGULAR = 3

/** Finds what was never written of a file that was made at its full size first, as `np.memmap` makes it. */
export class ZeroRuns {
  private readonly unfilled = new Tally()
  /** Those that follow the end of a document, and so may be padding. */
  private readonly afterDocuments = new Tally()
  private tokens = 0
  private latest = NaN
  /** The run that the last piece ended in. */
  private open: { start: number; before: number } | undefined
  /** The length of the first row, where the shard has rows. */
  private width: number | undefined

  constructor(
    private readonly file: string,
    private readonly options: ScanOptions,
  ) {}

  /** Without `hasZeros`, only a run that crosses an end of the piece is looked for. */
  add({ ids, parts, ends }: Piece, hasZeros: boolean): void {
    if (parts === 'rows' || parts === 'matrix') this.width ??= ends[0]
    const { length } = ids
    const step = hasZeros ? SHORTEST : length
    for (let at = 0; at < length; at = at === length - 1 ? length : Math.min(at + step, length - 1)) {
      if (!this.open) {
        if (ids[at] !== 0) continue
        let start = at
        while (start > 0 && ids[start - 1] === 0) start--
        this.open = { start: this.tokens + start, before: ids[start - 1] ?? this.latest }
      }
      while (at < length && ids[at] === 0) at++
      if (at === length) break
      this.close(this.tokens + at)
    }
    this.tokens += length
    this.latest = ids[length - 1] ?? this.latest
  }

  finish(): Tally {
    if (this.open) this.close(this.tokens)
    if (this.afterDocuments.count < REGULAR) this.unfilled.merge(this.afterDocuments)
    return this.unfilled
  }

  private close(end: number): void {
    const { start, before } = this.open!
    const { eosId, padId } = this.options
    this.open = undefined
    const length = end - start
    const mayPad = length < (this.width ?? LONGER_THAN_A_ROW)
    const fillsLastRow = padId === 0 && end === this.tokens && end % ROUND === 0
    if (length < SHORTEST || (mayPad && (this.width !== undefined || fillsLastRow))) return
    const runs = mayPad && (before === eosId || eosId === null) ? this.afterDocuments : this.unfilled
    runs.add({ file: this.file, position: start }, () => ({ note: `${plural(length, 'zero')} from here on` }))
  }
}

import { LONGEST_HEADER } from '../../batches/ends.js'
import { Tally, type Tallied } from '../../core/tally.js'
import { copyOf, type Stretch } from './stretches.js'

export interface Delimiters {
  bosId: number
  eosId?: number
  padId?: number
}

/** Places after an EOS that have no BOS, and that start with the same two ids. */
export interface Opening<T = Tallied> {
  /** How the first of them starts. Empty for the rest, of which there were too many kinds. */
  ids: number[]
  places: T
}

export interface Starts<T = Tallied> {
  /** Of rows and stated documents: how many start with BOS, those that do not, and how many may go on in another. */
  stated: { withBos: number; without: T; cut: number }
  /** Of what follows an EOS inside them. */
  afterEos: { withBos: number; without: Record<string, Opening<T>> }
}

/** A chat has far fewer kinds of header. */
const MOST_OPENINGS = 32

/** Notes how all that may be a document starts. What is one shows only at the end, and with the tokenizer. */
export class StartCounter {
  readonly starts: Starts<Tally> = {
    stated: { withBos: 0, without: new Tally(), cut: 0 },
    afterEos: { withBos: 0, without: {} },
  }
  private openings = 0

  constructor(private readonly delimiters: Delimiters) {}

  add(stretch: Stretch): void {
    const { ids, from, to, opens, isFull } = stretch
    const { bosId, eosId } = this.delimiters
    const { stated, afterEos } = this.starts
    if (isFull && to > from && !this.isFiller(ids[to - 1]!)) stated.cut++
    const first = opens ? this.skipFiller(stretch, from) : from
    if (opens && first < to) {
      if (ids[first] === bosId) stated.withBos++
      else stated.without.add(stretch.locate(first), () => startOf(stretch, first))
    }
    if (eosId === undefined) return
    // Not a loop of ours, which V8 makes slow once it has seen several kinds of array.
    const rest = ArrayBuffer.isView(ids) ? (ids as Int32Array).subarray(from, to) : copyOf(ids, from, to)
    for (let at = first; (at = from + rest.indexOf(eosId, at - from) + 1) > from;) {
      at = this.skipFiller(stretch, at)
      if (at < to && ids[at] === bosId) afterEos.withBos++
      // Nearer to the end, a header could not be told from text.
      else if (at + LONGEST_HEADER <= to) {
        const { places } = this.openingOf(`${ids[at]} ${ids[at + 1]}`, () => copyOf(ids, at, at + LONGEST_HEADER))
        places.add(stretch.locate(at), () => startOf(stretch, at))
      }
    }
  }

  merge({ stated, afterEos }: Starts): void {
    const { starts } = this
    starts.stated.withBos += stated.withBos
    starts.stated.cut += stated.cut
    starts.stated.without.merge(stated.without)
    starts.afterEos.withBos += afterEos.withBos
    for (const [key, { ids, places }] of Object.entries(afterEos.without))
      this.openingOf(key, () => ids).places.merge(places)
  }

  private openingOf(key: string, ids: () => number[]): Opening<Tally> {
    const { without } = this.starts.afterEos
    if (without[key]) return without[key]
    if (this.openings++ < MOST_OPENINGS) return (without[key] = { ids: ids(), places: new Tally() })
    return (without.rest ??= { ids: [], places: new Tally() })
  }

  private skipFiller({ ids, to }: Stretch, at: number): number {
    while (at < to && this.isFiller(ids[at]!)) at++
    return at
  }

  /** Megatron and torchtitan pad with 0, whatever the tokenizer has. */
  private isFiller(id: number): boolean {
    const { bosId, eosId, padId } = this.delimiters
    return id !== bosId && (id === eosId || id === padId || id === 0)
  }
}

function startOf({ ids, to }: Stretch, at: number): { evidence: Record<string, string> } {
  return { evidence: { 'Starts with': `${copyOf(ids, at, Math.min(to, at + 4)).join(' ')}${to > at + 4 ? ' …' : ''}` } }
}

/** What adds up over documents. Every ratio is made of these. */
export interface Sums {
  documents: number
  /** Documents that decode to themselves. */
  exact: number
  tokens: number
  unknownTokens: number
  words: number
  characters: number
  bytes: number
  byteEdits: number
  characterEdits: number
}

export const MOST_UNITS = 4096

const SUMS = [
  'documents',
  'exact',
  'tokens',
  'unknownTokens',
  'words',
  'characters',
  'bytes',
  'byteEdits',
  'characterEdits',
] as const

/**
 * What a bootstrap resamples. A unit is one document; past 4,096 they are dealt out over that many units in turn,
 * which keeps memory flat, and is as valid where the documents are independent.
 */
export class Units {
  documents = 0
  /** The `SUMS` of one unit after another. */
  private readonly sums = new Float64Array(MOST_UNITS * SUMS.length)

  add(document: Omit<Sums, 'documents'>): void {
    const { sums } = this
    const at = (this.documents++ % MOST_UNITS) * SUMS.length
    sums[at]! += 1
    sums[at + 1]! += document.exact
    sums[at + 2]! += document.tokens
    sums[at + 3]! += document.unknownTokens
    sums[at + 4]! += document.words
    sums[at + 5]! += document.characters
    sums[at + 6]! += document.bytes
    sums[at + 7]! += document.byteEdits
    sums[at + 8]! += document.characterEdits
  }

  partial(): Float64Array {
    return this.sums.slice(0, Math.min(this.documents, MOST_UNITS) * SUMS.length)
  }

  /** Takes the `partial` of the documents that come next. Each of them ends up in the unit that `add` would have given it. */
  merge(later: Float64Array): void {
    const { sums } = this
    const first = (this.documents % MOST_UNITS) * SUMS.length
    for (let i = 0; i < later.length; i++) sums[(first + i) % sums.length]! += later[i]!
    for (let i = 0; i < later.length; i += SUMS.length) this.documents += later[i]!
  }

  get all(): Sums[] {
    return Array.from({ length: Math.min(this.documents, MOST_UNITS) }, (_, unit) =>
      named((i) => this.sums[unit * SUMS.length + i]!),
    )
  }

  total(): Sums {
    return named((first) => {
      let total = 0
      for (let i = first; i < this.sums.length; i += SUMS.length) total += this.sums[i]!
      return total
    })
  }
}

function named(valueOf: (index: number) => number): Sums {
  return Object.fromEntries(SUMS.map((name, i) => [name, valueOf(i)])) as Record<keyof Sums, number>
}

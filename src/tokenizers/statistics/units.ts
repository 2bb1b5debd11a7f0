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

const MOST_UNITS = 4096

/**
 * What a bootstrap resamples. A unit is one document; past 4,096 they are dealt out over that many units in turn,
 * which keeps memory flat, and is as valid where the documents are independent.
 */
export class Units {
  readonly all: Sums[] = []
  private added = 0

  add(document: Sums): void {
    this.deal(this.added++, document)
  }

  /** Takes `all` of the documents that come next. Each of them ends up in the unit that `add` would have given it. */
  merge(later: readonly Sums[]): void {
    const first = this.added
    for (const [i, unit] of later.entries()) {
      this.added += unit.documents
      this.deal(first + i, { ...unit })
    }
  }

  /** There must be at least one unit. */
  total(): Sums {
    return this.all.slice(1).reduce(addTo, { ...this.all[0]! })
  }

  private deal(turn: number, sums: Sums): void {
    const unit = this.all[turn % MOST_UNITS]
    if (unit) addTo(unit, sums)
    else this.all.push(sums)
  }
}

function addTo(total: Sums, part: Sums): Sums {
  total.documents += part.documents
  total.exact += part.exact
  total.tokens += part.tokens
  total.unknownTokens += part.unknownTokens
  total.words += part.words
  total.characters += part.characters
  total.bytes += part.bytes
  total.byteEdits += part.byteEdits
  total.characterEdits += part.characterEdits
  return total
}

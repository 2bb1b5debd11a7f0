import type { Entry } from '../../core/entry.js'
import type { Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { MAX_CASES } from '../../core/report.js'
import type { TextCounts } from '../../core/text.js'

export interface FileTotals {
  documents: number
  words: number
  tokens: number
}

export interface CostlyDocument extends Omit<FileTotals, 'documents'> {
  location: Location
  excerpt: string
}

export interface PartialSizes {
  /** The fewest and the most tokens in a document, or nothing without documents. */
  extremes: number[]
  byFile: [string, FileTotals][]
  costliest: CostlyDocument[]
}

/** Where the tokens go: by file, and to which documents most. */
export class Sizes {
  fewestTokens = Infinity
  mostTokens = 0
  readonly byFile = new Map<string, FileTotals>()
  readonly costliest: CostlyDocument[] = []

  /** Returns the document's counts, with the words that its source declares, if any. */
  add({ value: text, location, words: declared }: Entry<string>, tokens: number, counts: TextCounts): TextCounts {
    const words = (counts.words = declared ?? counts.words)
    this.fewestTokens = Math.min(this.fewestTokens, tokens)
    this.mostTokens = Math.max(this.mostTokens, tokens)

    if (location.file !== undefined) this.addToFile(location.file, 1, words, tokens)

    const cheapest = this.costliest[MAX_CASES - 1]
    if (!cheapest || tokens - words > cheapest.tokens - cheapest.words)
      this.rank({ location, tokens, words, excerpt: quote(text) })
    return counts
  }

  partial(): PartialSizes {
    const extremes = this.fewestTokens === Infinity ? [] : [this.fewestTokens, this.mostTokens]
    return { extremes, byFile: [...this.byFile], costliest: this.costliest }
  }

  merge({ extremes, byFile, costliest }: PartialSizes): void {
    this.fewestTokens = Math.min(this.fewestTokens, ...extremes)
    this.mostTokens = Math.max(this.mostTokens, ...extremes)
    for (const [name, { documents, words, tokens }] of byFile) this.addToFile(name, documents, words, tokens)
    for (const document of costliest) this.rank(document)
  }

  private addToFile(name: string, documents: number, words: number, tokens: number): void {
    let file = this.byFile.get(name)
    if (!file) this.byFile.set(name, (file = { documents: 0, words: 0, tokens: 0 }))
    file.documents += documents
    file.words += words
    file.tokens += tokens
  }

  /** Of equals, the earlier stays ahead. */
  private rank(document: CostlyDocument): void {
    this.costliest.push(document)
    this.costliest.sort((a, b) => b.tokens - b.words - (a.tokens - a.words)).splice(MAX_CASES)
  }
}

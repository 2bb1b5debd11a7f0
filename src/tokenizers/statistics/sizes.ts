import type { Entry } from '../../core/entry.js'
import type { Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { MAX_CASES } from '../../core/report.js'

export interface FileTotals {
  documents: number
  words: number
  tokens: number
}

export interface CostlyDocument extends Omit<FileTotals, 'documents'> {
  location: Location
  excerpt: string
}

export type PartialSizes = Pick<Sizes, 'fewestTokens' | 'mostTokens' | 'costliest'> & { byFile: [string, FileTotals][] }

/** Where the tokens go: by file, and to which documents most. */
export class Sizes {
  /** Not Infinity, which JSON lacks. */
  fewestTokens = Number.MAX_SAFE_INTEGER
  mostTokens = 0
  readonly byFile = new Map<string, FileTotals>()
  /** Those with the most tokens beyond one for each word. */
  readonly costliest: CostlyDocument[] = []

  add({ value: text, location }: Entry<string>, tokens: number, words: number): void {
    this.fewestTokens = Math.min(this.fewestTokens, tokens)
    this.mostTokens = Math.max(this.mostTokens, tokens)

    if (location.file !== undefined) this.addToFile(location.file, 1, words, tokens)

    const cheapest = this.costliest[MAX_CASES - 1]
    if (!cheapest || tokens - words > cheapest.tokens - cheapest.words)
      this.rank({ location, tokens, words, excerpt: quote(text) })
  }

  merge({ fewestTokens, mostTokens, byFile, costliest }: PartialSizes): void {
    this.fewestTokens = Math.min(this.fewestTokens, fewestTokens)
    this.mostTokens = Math.max(this.mostTokens, mostTokens)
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

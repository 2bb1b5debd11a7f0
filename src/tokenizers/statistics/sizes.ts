import type { Entry } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { MAX_CASES } from '../../core/report.js'
import { countText, type TextCounts } from '../../core/text.js'

export interface FileTotals {
  documents: number
  words: number
  tokens: number
}

export interface CostlyDocument extends Omit<FileTotals, 'documents'> {
  location: Location
  excerpt: string
}

/** Where the tokens go: by file, and to which documents most. */
export class Sizes {
  fewestTokens = Infinity
  mostTokens = 0
  readonly byFile = new Map<string, FileTotals>()
  readonly costliest: CostlyDocument[] = []

  /** Returns the document's counts, with the words that its source declares, if any. */
  add({ value: text, location, words: declared }: Entry<string>, tokens: number): TextCounts {
    const counts = countText(text)
    const words = (counts.words = declared ?? counts.words)
    this.fewestTokens = Math.min(this.fewestTokens, tokens)
    this.mostTokens = Math.max(this.mostTokens, tokens)

    if (location.file !== undefined) {
      let file = this.byFile.get(location.file)
      if (!file) this.byFile.set(location.file, (file = { documents: 0, words: 0, tokens: 0 }))
      file.documents++
      file.words += words
      file.tokens += tokens
    }

    const cheapest = this.costliest[MAX_CASES - 1]
    if (!cheapest || tokens - words > cheapest.tokens - cheapest.words) {
      this.costliest.push({ location, tokens, words, excerpt: quote(text) })
      this.costliest.sort((a, b) => b.tokens - b.words - (a.tokens - a.words)).splice(MAX_CASES)
    }
    return counts
  }
}

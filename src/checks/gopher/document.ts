import { countCharacters, countOccurrences, strip } from '../../core/text.js'
import { NGrams, repeatsAmong, type Repeats, type Runs } from './repetition.js'
import { splitWords, type WordList } from './words.js'

/** What a rule measures, and perhaps the text that shows it. */
export interface Measured {
  value: number
  example?: string
}

const NOT_PUNCTUATION = /[^\p{P}\p{Cc}$+<=>^`|~]/u
// oxlint-disable-next-line no-control-regex -- Python ends a line at each of these
const LINE_END = /[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/

/** One document, cut into the parts that the rules count. */
export class MeasuredDocument {
  readonly words: WordList
  /** Those that are not just punctuation. */
  readonly properWords: number
  /** Those that have a letter. */
  readonly lettered: number
  readonly meanWordLength: number
  readonly repeats: Record<'lines' | 'paragraphs', Repeats>
  private readonly text: string
  private readonly characters: number
  private readonly lines: string[]
  private readonly nGrams: NGrams

  constructor(stored: string) {
    // Or the blank lines of a file from Windows would be repeated lines.
    const text = (this.text = stored.replaceAll('\r\n', '\n'))
    this.characters = countCharacters(text) || 1
    this.words = splitWords(text)
    const lengths = this.words.spellings.map(countCharacters)
    const isProper = this.words.spellings.map((word) => NOT_PUNCTUATION.test(word))
    this.properWords = this.sumOverWords((_, id) => Number(isProper[id]))
    this.lettered = this.sumOverWords((word) => Number(/\p{L}/u.test(word)))
    this.meanWordLength = this.sumOverWords((_, id) => (isProper[id] ? lengths[id]! : 0)) / this.properWords
    this.nGrams = new NGrams(this.words, lengths)
    this.lines = text.replace(/\n$/, '').split(LINE_END).map(strip)
    this.repeats = {
      lines: repeatsAmong(text.split(/\n+/), countCharacters),
      paragraphs: repeatsAmong(strip(text).split(/\n{2,}/), countCharacters),
    }
  }

  /** How often the symbols come, for each word. */
  perWord(...symbols: string[]): Measured {
    const count = symbols.reduce((total, symbol) => total + countOccurrences(this.text, symbol), 0)
    return { value: count / this.words.ids.length }
  }

  shareOfLines(holds: (line: string) => boolean): Measured {
    const lines = this.lines.filter(holds)
    return { value: lines.length / this.lines.length, example: lines[0] }
  }

  repeatedParts(kind: 'lines' | 'paragraphs'): Measured {
    return { value: this.repeats[kind].parts, example: this.repeats[kind].first }
  }

  repeatedText(kind: 'lines' | 'paragraphs'): Measured {
    return { value: this.repeats[kind].characters / this.characters, example: this.repeats[kind].first }
  }

  /** Ask for the shortest runs first. */
  runs(kind: 'commonest' | 'repeated', n: number): Measured {
    const { characters, start }: Runs = this.nGrams[kind](n)
    const { ids, spellings } = this.words
    const words = ids.slice(start, start + n).map((id) => spellings[id])
    return { value: characters / this.characters, example: words.join(' ') }
  }

  private sumOverWords(amountOf: (word: string, id: number) => number): number {
    const { spellings, counts } = this.words
    return spellings.reduce((total, word, id) => total + amountOf(word, id) * counts[id]!, 0)
  }
}

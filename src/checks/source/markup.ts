import { specialIdsOf } from '../../tokenizers/pieces.js'
import { findTemplate } from '../../tokenizers/templates.js'
import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'

// All text here has one character for each byte.
export const WORD = /[a-z\d\x80-\xff]+/gi
export const TAG = /<[^<>\s]*>|\[\/?[A-Z_]+\]/
/** The text between two line breaks or tags, without the whitespace at its ends. */
const PHRASE = new RegExp(`(${TAG.source})|(?![\\t-\\r ])(?:(?!${TAG.source})[^\\n])+`, 'g')
const DATE =
  /^(\d+|(Jan|Febr?)(uary)?|Mar(ch)?|Apr(il)?|May|June?|July?|Aug(ust)?|(Sep(tem)?|Octo?|Nov(em)?|Dec(em)?)(ber)?)$/
const JINJA = /\{[{%#][^]*?[}%#]\}/g
const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g
const LONGEST = 2 ** 14
const MOST = 500_000

/** Less the ASCII whitespace at its ends. */
export const trim = (text: string): string => text.replace(/^[\t-\r ]+|(?<![\t-\r ])[\t-\r ]+$/g, '')

function* phrasesIn(text: string): Generator<[phrase: string, at: number]> {
  for (const { 0: phrase, 1: tag, index } of text.matchAll(PHRASE)) if (!tag) yield [trim(phrase), index]
}

/** What a template writes: the words of its source, and the phrases that stand beside example after example. */
export class Markup {
  readonly #words = new Set<string>()
  readonly #phrases = new Set<string>()

  static async of(tokenizer: LoadedTokenizer, isChat: boolean): Promise<Markup> {
    const markup = new Markup()
    const template = isChat ? await findTemplate(partsOf(tokenizer)).catch(() => undefined) : undefined
    for (const source of [template?.source ?? '', template?.forTools ?? ''])
      markup.addWords(source.replace(JINJA, (code) => ` ${code.match(STRING)?.join(' ') ?? ''} `))
    for (const id of specialIdsOf(tokenizer)) markup.addWords(tokenizer.idToToken(id) ?? '')
    if (isChat) markup.addWords('system user assistant')
    return markup
  }

  /** From text that is not yet in bytes. An escape such as `\n` ends a word. */
  addWords(text: string): void {
    this.#addBytes(Buffer.from(text.replace(/\\[nrt]/g, ' ')).toString('latin1'))
  }

  /** From the texts beside examples, each with how often it came. */
  learn(texts: Iterable<[text: string, copies: number]>, examples: number): void {
    const counts = new Map<string, number>()
    for (const [text, copies] of texts) {
      for (const [phrase] of text.length > LONGEST ? [] : phrasesIn(text)) {
        if (this.#phrases.has(phrase)) continue
        const count = (counts.get(phrase) ?? 0) + copies
        // A slice would keep the whole of its text in memory.
        const own = (): string => Buffer.from(phrase, 'latin1').toString('latin1')
        if (count >= Math.min(3, examples)) {
          this.#phrases.add(own())
          this.#addBytes(phrase)
        } else if (counts.has(phrase) || counts.size < MOST) counts.set(own(), count)
      }
    }
  }

  hasWord(word: string): boolean {
    return this.#words.has(word.toLowerCase())
  }

  /** Where the first phrase starts that is no markup, or -1. Beside its own words, a template may write dates and numbers. */
  firstOther(text: string): number {
    for (const [phrase, at] of phrasesIn(text)) {
      const words = phrase.match(WORD)
      const touchesExample = at === 0 || at + phrase.length === text.length
      const isOwn = words
        ? words.some((word) => this.hasWord(word) && !/^\d+$/.test(word)) &&
          words.every((word) => this.hasWord(word) || DATE.test(word))
        : !touchesExample
      if (!isOwn && !this.#phrases.has(phrase)) return at
    }
    return -1
  }

  #addBytes(text: string): void {
    for (const [word] of text.matchAll(WORD)) if (this.#words.size < MOST) this.#words.add(word.toLowerCase())
  }
}

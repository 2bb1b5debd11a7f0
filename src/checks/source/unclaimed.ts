// The text of the leftovers that no example accounts for: markup, scraps of examples that were split, or foreign text.
import { specialIdsOf } from '../../tokenizers/pieces.js'
import { findTemplate } from '../../tokenizers/templates.js'
import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Leftovers } from './leftovers.js'
import type { Span } from './loose-parts.js'

export interface Unclaimed {
  leftover: number
  span: Span
  /** It touches an example. */
  isAttached: boolean
}

export function unclaimedIn(leftovers: Leftovers, claims: ReadonlyMap<number, Span[]>): Unclaimed[] {
  const all: Unclaimed[] = []
  for (let leftover = 1; leftover <= leftovers.count; leftover++) {
    const [own, length] = [claims.get(leftover) ?? [], leftovers.lengthOf(leftover)]
    const isAttached = own.length > 0 || leftovers.has(leftover, 'attached')
    let at = 0
    for (const [from, to] of [...own.toSorted(([a], [b]) => a - b), [length, length] as Span]) {
      if (from > at) all.push({ leftover, span: [at, from], isAttached })
      at = Math.max(at, to)
    }
  }
  return all
}

export function textOf(leftovers: Leftovers, { leftover, span }: Unclaimed): string {
  return leftovers.bytesOf(leftover, ...span).toString('latin1')
}

/** Less the ASCII whitespace at its ends. */
export const trim = (text: string): string => text.replace(/^[\t-\r ]+|[\t-\r ]+$/g, '')

/** In bytes as characters. */
const WORD = /[a-z\d\x80-\xff]+/gi
const TAG = /<[^<>\s]*>|\[\/?[A-Z_]+\]/
const LONGEST_MARKUP = 2 ** 14
const MOST_WORDS = 500_000

/** The words that a template writes, by its source and by what stands beside example after example. */
export class Markup {
  readonly #words = new Set<string>()

  private constructor(
    /** Finds a word, or else something like a special token. */
    readonly pattern: RegExp,
  ) {}

  static async of(tokenizer: LoadedTokenizer, isChat: boolean): Promise<Markup> {
    const markup = new Markup(new RegExp(`(${TAG.source})|${WORD.source}`, 'gi'))
    const template = isChat ? await findTemplate(partsOf(tokenizer)).catch(() => undefined) : undefined
    const specials = [...specialIdsOf(tokenizer)].map((id) => tokenizer.idToToken(id))
    for (const text of [template?.source, template?.forTools, ...specials]) markup.add(text ?? '')
    return markup
  }

  /** Text that is not yet in bytes. An escape such as `\n` ends a word. */
  add(text: string): void {
    this.#addBytes(Buffer.from(text.replace(/\\[nrt]/g, ' ')).toString('latin1'))
  }

  learn(leftovers: Leftovers, unclaimed: Unclaimed[], examples: number): void {
    const counts = new Map<string, number>()
    for (const each of unclaimed) {
      if (!each.isAttached || each.span[1] - each.span[0] > LONGEST_MARKUP) continue
      const text = textOf(leftovers, each)
      const count = (counts.get(text) ?? 0) + leftovers.copies.get(each.leftover)
      if (count >= Math.min(3, examples)) this.#addBytes(text)
      else if (counts.size < MOST_WORDS && text.length < 1000) counts.set(text, count)
    }
  }

  has(word: string): boolean {
    return this.#words.has(word.toLowerCase())
  }

  #addBytes(text: string): void {
    for (const [word] of text.matchAll(WORD)) if (this.#words.size < MOST_WORDS) this.#words.add(word.toLowerCase())
  }
}

export interface ForeignRules {
  markup: Markup
  /** The ranges of a leftover that the source has somewhere, in order. */
  knownIn(leftover: number): Span[]
  /** How many letters it takes, where a piece of an example may have gone unnoticed. */
  unnoticed: number
  isSplit: boolean
  /** All scraps of examples, where those are known. */
  scraps?: ReadonlySet<string>
}

/** Beside an example a template may write a name, a date or a number. */
const DATE =
  /^(\d{1,4}|(Jan|Febr?)(uary)?|Mar(ch)?|Apr(il)?|May|June?|July?|Aug(ust)?|(Sep(tem)?|Octo?|Nov(em)?|Dec(em)?)(ber)?)$/
const FEWEST_ATTACHED = 12

/** Where foreign text starts in each leftover that has some. */
export function findForeign(leftovers: Leftovers, unclaimed: Unclaimed[], rules: ForeignRules): Map<number, number> {
  const found = new Map<number, number>()
  let known: { leftover: number; spans: Span[]; next: number } | undefined
  for (const each of unclaimed) {
    const { leftover, span, isAttached } = each
    if (found.has(leftover) || leftovers.has(leftover, 'structured')) continue
    let [letters, start] = [0, 0]
    const text = textOf(leftovers, each)
    const mayBeScrap =
      rules.isSplit && (!leftovers.has(leftover, 'enclosed') || isAttached || rules.scraps?.has(trim(text)) !== false)
    for (const { 0: word, 1: tag, index } of text.matchAll(rules.markup.pattern)) {
      if (!tag && (rules.markup.has(word) || (isAttached && DATE.test(word)))) continue
      if (known?.leftover !== leftover) known = { leftover, spans: rules.knownIn(leftover), next: 0 }
      const at = span[0] + index
      while (known.spans[known.next] && known.spans[known.next]![1] <= at) known.next++
      const isUnsure = mayBeScrap || known.spans.length > 0
      if (tag ? isUnsure : known.spans[known.next] && known.spans[known.next]![0] < at + word.length) letters = 0
      else if (!tag) [start, letters] = [letters === 0 ? at : start, letters + word.length]
      if (letters < (isUnsure ? rules.unnoticed : isAttached ? FEWEST_ATTACHED : 1)) continue
      found.set(leftover, start)
      break
    }
  }
  return found
}

import type { Leftovers } from './leftovers.js'
import type { Span } from './loose-parts.js'
import { TAG, trim, WORD, type Markup } from './markup.js'
import { textOf, type Unclaimed } from './unclaimed.js'

export interface ForeignRules {
  markup: Markup
  /** The ranges of a leftover that may be of an example although none has claimed them, in order. */
  knownIn(leftover: number): Span[]
  /** How many letters it takes, where a piece of an example may have gone unnoticed. */
  unnoticed: number
  isSplit: boolean
  /** All scraps of examples, where those are known. */
  scraps?: ReadonlySet<string>
}

const TAG_OR_WORD = new RegExp(`(${TAG.source})|${WORD.source}`, 'gi')

/** Where foreign text starts in each leftover that has some. */
export function findForeign(leftovers: Leftovers, unclaimed: Unclaimed[], rules: ForeignRules): Map<number, number> {
  const found = new Map<number, number>()
  let known: { leftover: number; spans: Span[] } | undefined
  for (const each of unclaimed) {
    const {
      leftover,
      span: [from, to],
      isAttached,
    } = each
    if (found.has(leftover) || leftovers.has(leftover, 'structured')) continue
    const text = textOf(leftovers, each)
    const first = rules.markup.firstOther(text)
    if (first === -1 || (!isAttached && text.search(WORD) === -1)) continue
    if (known?.leftover !== leftover) known = { leftover, spans: rules.knownIn(leftover) }
    const spans = known.spans
      .filter(([start, end]) => start >= from && end <= to)
      .map(([start, end]): Span => [start - from, end - from])
    const isOpen = leftovers.has(leftover, 'openStart') || leftovers.has(leftover, 'openEnd')
    const isDocument = leftovers.has(leftover, 'enclosed') && !isAttached && rules.scraps?.has(trim(text)) === false
    const at = spans.length > 0 || (rules.isSplit && isOpen && !isDocument) ? longStretchIn(text, spans, rules) : first
    if (at !== -1) found.set(leftover, from + at)
  }
  return found
}

/** Where more unknown letters start than a scrap can have, or -1. */
function longStretchIn(text: string, known: Span[], { markup, unnoticed }: ForeignRules): number {
  let [letters, start, next] = [0, 0, 0]
  for (const { 0: word, 1: tag, index } of text.matchAll(TAG_OR_WORD)) {
    while (next < known.length && known[next]![1] <= index) next++
    if (tag || (next < known.length && known[next]![0] < index + word.length)) letters = 0
    else if (!markup.hasWord(word)) [start, letters] = [letters === 0 ? index : start, letters + word.length]
    if (letters >= unnoticed) return start
  }
  return -1
}

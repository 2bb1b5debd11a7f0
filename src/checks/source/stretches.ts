import type { Leftovers } from './leftovers.js'
import { MOST_MARKUP, placeLooseParts, slackOf, type Search, type Span } from './loose-parts.js'
import { isInOrder, type Example } from './parts.js'
import type { SpelledPart } from './source-rows.js'
import { reversed, walk, type Cursor, type Difference } from './walk.js'

/** A stretch of an example that a leftover holds, perhaps with differences. */
export interface Stretch {
  leftover: number
  /** In the leftover. */
  span: Span
  /** In the parts that come in order, joined. */
  from: number
  to: number
  matched: number
  difference?: Difference
  /** The example may go on before it, or after it, in another leftover. */
  isOpen: [before: boolean, after: boolean]
  /** Where it ends near the end of its leftover: the same, if that end is taken for a part that was changed. */
  further?: Stretch
  isFurther?: boolean
}

export interface TextPart extends SpelledPart {
  text: string
  length: number
}

/** The usual markup between two turns is shorter than this. */
const NEAR = 200

/** An example, made ready to be followed through leftovers. */
export class Follower {
  readonly parts: TextPart[]
  readonly inOrder: TextPart[]
  /** Where each of those starts when they are joined, and then their length. */
  readonly starts = [0]
  readonly #slack: number
  #backwards: string[] | undefined

  constructor(
    { parts, structured = '' }: Example<SpelledPart>,
    private readonly leftovers: Leftovers,
  ) {
    this.parts = parts.map((part) => ({ ...part, text: part.bytes.toString('latin1'), length: part.bytes.length }))
    this.inOrder = this.parts.filter(isInOrder)
    for (const { length } of this.inOrder) this.starts.push(this.starts.at(-1)! + length)
    this.#slack = slackOf(this.parts, Buffer.byteLength(structured))
  }

  get length(): number {
    return this.starts.at(-1)!
  }

  /** From a place where the example and a leftover agree, as far as it goes both ways. */
  stretchAt(leftover: number, cursor: Cursor): Stretch {
    const own = this.#walkFrom(leftover, cursor, NEAR + this.#slack)
    const endsBetweenParts =
      (own.isOpen[0] && own.from > 0 && this.starts.includes(own.from)) ||
      (own.isOpen[1] && this.starts.includes(own.to))
    const further = endsBetweenParts ? this.#walkFrom(leftover, cursor, 0) : own
    if (further.matched <= own.matched || !further.difference) return own
    return own.difference ? further : { ...own, further: { ...further, isFurther: true } }
  }

  #walkFrom(leftover: number, { part, offset, at }: Cursor, near: number): Stretch {
    const { leftovers, inOrder, starts } = this
    const limits = { reach: MOST_MARKUP + this.#slack, near }
    const margin = 2 * this.length + limits.reach + NEAR * inOrder.length
    const base = Math.max(0, at - margin)
    const bytes = leftovers.bytesOf(leftover, base, at + margin)
    const last = inOrder.length - 1

    this.#backwards ??= inOrder.map((each) => reversed(each.bytes)).reverse()
    const mirrored = { part: last - part, offset: inOrder[part]!.length - offset, at: 0 }
    const endsOpen = base === 0 && leftovers.has(leftover, 'openStart')
    const back = walk(reversed(bytes.subarray(0, at - base)), this.#backwards, mirrored, { ...limits, endsOpen })
    const first = last - back.part
    const start = { part: first, offset: inOrder[first]!.length - back.offset, at: at - base - back.at }

    const [text, texts] = [bytes.toString('latin1'), inOrder.map((each) => each.text)]
    const isOpen = at + margin >= leftovers.lengthOf(leftover) && leftovers.has(leftover, 'openEnd')
    const end = walk(text, texts, start, { ...limits, endsOpen: isOpen })
    const from = starts[first]! + start.offset
    const atStart: Difference =
      start.offset === 0
        ? { kind: 'dropped', part: first - 1, offset: 0, at: start.at }
        : back.difference?.kind === 'cut'
          ? { kind: 'cut', part: first, offset: 0, at: start.at }
          : { kind: 'changed', part: first, offset: 0, at: Math.max(0, start.at - start.offset) }
    const difference = from > 0 && !back.isOpen ? atStart : end.difference
    return {
      leftover,
      span: [base + start.at, base + end.at],
      from,
      to: starts[end.part]! + end.offset,
      matched: end.matched,
      difference: difference && { ...difference, at: base + difference.at },
      isOpen: [back.isOpen, end.isOpen],
    }
  }

  /** Around a stretch that has all parts in order. `mayBeBeyond`: a part that is lacking may be in another leftover. */
  placeLoose({ leftover, span: [start, end] }: Stretch): {
    spans: Span[]
    lacking: TextPart[]
    mayBeBeyond: (part: TextPart) => boolean
  } {
    const { leftovers } = this
    const reach = 2 * MOST_MARKUP + this.#slack
    const base = Math.max(0, start - reach)
    const text = leftovers.bytesOf(leftover, base, end + reach).toString('latin1')
    const within = (from: number, at: number): number => (at === -1 ? at : from + at)
    const search: Search<TextPart> = {
      first: (part, from, to) => within(from, text.slice(from, to).indexOf(part.text)),
      last: (part, from, to) => within(from, text.slice(from, to).lastIndexOf(part.text)),
    }
    const { spans, lacking } = placeLooseParts(this.parts, search, [start - base, end - base], [0, text.length])
    const near = NEAR + this.#slack
    return {
      spans: spans.map(([from, to]) => [base + from, base + to]),
      lacking,
      mayBeBeyond: (part) =>
        this.parts.indexOf(part) > this.parts.findLastIndex(isInOrder)
          ? leftovers.lengthOf(leftover) - end <= near && leftovers.has(leftover, 'openEnd')
          : this.parts.indexOf(part) < this.parts.findIndex(isInOrder) &&
            start <= near &&
            leftovers.has(leftover, 'openStart'),
    }
  }
}

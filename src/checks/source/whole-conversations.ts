import { firstWhere } from '../../core/bisect.js'
import type { HashedBytes } from './fingerprints.js'
import { MOST_MARKUP, placeLooseParts, slackOf, splitsWord, type Search, type Span } from './loose-parts.js'
import { oddityOf, type Oddity } from './oddities.js'
import { isInOrder, type Side } from './parts.js'
import { DISTINCTIVE, type KnownPart, type SourceIndex } from './source-index.js'

/** An example that a sequence holds whole. */
export interface Whole {
  example: number
  /** Of its parts, in order. */
  spans: Span[]
  /** A template prints more of it than its parts, in a form of its own. */
  isStructured?: boolean
  /** Each of its texts is short or in other examples too, so it may be a piece of one of them. */
  isNested?: boolean
  oddity?: Oddity
}

interface Candidate extends Whole {
  parts: KnownPart[]
  start: number
  end: number
  score: number
}

/** Finds the conversations, or the sides of pairs, that a sequence holds whole. */
export class WholeConversations {
  readonly #search: Search<KnownPart>

  constructor(
    private readonly index: SourceIndex,
    private readonly text: HashedBytes,
    private readonly isDue: (example: number) => boolean,
  ) {
    this.#search = {
      first: (part, from, to) => this.#scan(part, from, to - part.length + 1, 1),
      last: (part, from, to) => this.#scan(part, to - part.length, from - 1, -1),
    }
  }

  /** `sightings`: where a text stands that only one example has, whole or not. */
  find(side: Side): { wholes: Whole[]; sightings: [at: number, text: number][] } {
    const { index, text } = this
    const all: Candidate[] = []
    const sightings: [number, number][] = []
    for (let at = 0; at < text.bytes.length; at++) {
      const found = index.texts.startingAt(text, at)
      if (!found) continue
      for (const anchor of found) {
        const length = index.texts.lengths.get(anchor)
        if (index.users.get(anchor) === 1 && length >= DISTINCTIVE / 2 && !this.#isInsideWord(at, at + length))
          sightings.push([at, anchor])
        for (let example = index.firstAnchored.get(anchor); example; example = index.nextAnchored.get(example)) {
          const candidate = this.#around(example, anchor, at, side)
          if (candidate) all.push(candidate)
        }
      }
    }
    const candidates = all.filter((each) => !this.#skipsAnother(each, sightings))
    const chosen = bestApart(candidates)
    const wholes: Whole[] = []
    for (const [i, { start, end }] of chosen.entries()) {
      const region: Span = [wholes.at(-1)?.spans.at(-1)![1] ?? 0, chosen[i + 1]?.start ?? text.bytes.length]
      region[0] = Math.max(region[0], chosen[i - 1]?.end ?? 0)
      // Examples that differ only in their system message or their calls take up the same range.
      const first = firstWhere(0, candidates.length, (j) => candidates[j]!.end >= end)
      const after = firstWhere(0, candidates.length, (j) => candidates[j]!.end > end)
      const [best] = candidates
        .slice(first, after)
        .flatMap((each) => (each.start === start && this.#withLooseParts(each, region)) || [])
        .sort((a, b) => b.score - a.score)
      if (best) wholes.push(best)
    }
    return { wholes, sightings }
  }

  /** Whether another example's text stands between its parts, so that some of those are the next conversation's. */
  #skipsAnother({ example, spans, start, end, parts }: Candidate, sightings: [at: number, text: number][]): boolean {
    const { index } = this
    if (index.structured.get(example) > 0 || parts.some(({ kind }) => kind === 'earlier reasoning')) return false
    const firstFrom = (at: number): number => firstWhere(0, sightings.length, (i) => sightings[i]![0] >= at)
    return sightings.slice(firstFrom(start), firstFrom(end)).some(
      ([at, text]) =>
        index.lastUser.get(text) !== example &&
        !spans.some(([from, to]) => at >= from && at < to) &&
        // One word may be the template's.
        this.text.bytes.subarray(at, at + index.texts.lengths.get(text)).includes(' '),
    )
  }

  /** The parts in order, each as near as it can be to the one at `at`. */
  #around(example: number, anchor: number, at: number, side: Side): Candidate | undefined {
    const { index } = this
    const parts = index.partsOf(example)
    const inOrder = parts.filter(isInOrder)
    const reach = MOST_MARKUP + slackOf(parts, index.structured.get(example))
    const own = inOrder.findIndex(({ text }) => text === anchor)
    const middle = Math.max(own, 0)
    let start = own === -1 ? this.#besideLoose(parts, anchor, at, reach) : at
    let end = start + inOrder[middle]!.length
    if (start === -1 || this.#isInsideWord(start, end)) return undefined
    const spans: Span[] = [[start, end]]
    for (const part of inOrder.slice(middle + 1)) {
      const next = this.#search.first(part, end, Math.min(this.text.bytes.length, end + reach + part.length))
      if (next === -1) return undefined
      spans.push([next, (end = next + part.length)])
    }
    for (const part of inOrder.slice(0, middle).reverse()) {
      start = this.#search.last(part, Math.max(0, start - reach - part.length), start)
      if (start === -1) return undefined
      spans.unshift([start, start + part.length])
    }
    const matched = inOrder.reduce((sum, { length }) => sum + length, 0)
    const preferred = (index.sideOf(example) === side ? 0.5 : 0) + (this.isDue(example) ? 0.25 : 0)
    return { example, parts, spans, start, end, score: matched + preferred - (end - start) / 1e6 }
  }

  /** Where the first part in order is, if one without a fixed place is at `at`. */
  #besideLoose(parts: KnownPart[], loose: number, at: number, reach: number): number {
    const first = parts.find(isInOrder)!
    const most = parts.reduce((sum, { length }) => sum + length, reach)
    const after = (): number => this.#search.first(first, at, Math.min(this.text.bytes.length, at + most))
    const before = (): number => this.#search.last(first, Math.max(0, at - most), at)
    const [likely, other] =
      parts.findIndex(({ text }) => text === loose) < parts.indexOf(first) ? [after, before] : [before, after]
    const found = likely()
    return found === -1 ? other() : found
  }

  #withLooseParts(candidate: Candidate, [from, to]: Span): Candidate | undefined {
    const { example, parts, start, end } = candidate
    const structured = this.index.structured.get(example)
    const reach = MOST_MARKUP * (structured > 0 ? 4 : 2) + slackOf(parts, structured)
    const region: Span = [Math.max(from, start - reach), Math.min(to, end + reach)]
    const { spans, lacking } = placeLooseParts(parts, this.#search, [start, end], region)
    if (lacking.some(({ kind }) => kind !== 'earlier reasoning')) return undefined
    const inOrder = parts.filter(isInOrder)
    const loose = parts.filter((part) => !isInOrder(part) && !lacking.includes(part))
    const placed = [...inOrder, ...loose].map((part, i): [KnownPart, Span] => [
      part,
      candidate.spans[i] ?? spans[i - inOrder.length]!,
    ])
    const all = [...candidate.spans, ...spans].sort((a, b) => a[1] - b[1])
    const structure = structured > 0 ? { hasNull: this.index.hasNull(example) } : undefined
    return {
      ...candidate,
      spans: all,
      score: spans.reduce((sum, [first, last]) => sum + last - first, candidate.score - lacking.length / 8),
      isStructured: structured > 0 || parts.some(({ kind }) => kind === 'earlier reasoning'),
      isNested: inOrder.every(({ text, length }) => this.index.users.get(text) > 1 || length < DISTINCTIVE),
      oddity:
        oddityOf(this.text.bytes, placed, all, structure) ?? (lacking.length > 0 ? 'earlier reasoning' : undefined),
    }
  }

  #scan({ text, length }: KnownPart, from: number, until: number, step: 1 | -1): number {
    for (let at = from; (until - at) * step > 0; at += step)
      if (this.index.texts.isAt(text, this.text, at) && (at === from || !this.#isInsideWord(at, at + length))) return at
    return -1
  }

  #isInsideWord(start: number, end: number): boolean {
    const { bytes } = this.text
    return (
      end - start < DISTINCTIVE &&
      (splitsWord(bytes[start - 1], bytes[start]) || splitsWord(bytes[end - 1], bytes[end]))
    )
  }
}

/** The candidates that do not overlap and have the highest score together. It leaves all sorted by their ends. */
function bestApart(candidates: Candidate[]): Candidate[] {
  candidates.sort((a, b) => a.end - b.end)
  const before = candidates.map(({ start }) => firstWhere(0, candidates.length, (j) => candidates[j]!.end > start))
  const best = [0]
  for (const [i, { score }] of candidates.entries()) best.push(Math.max(best[i]!, best[before[i]!]! + score - 0.5))
  const chosen: Candidate[] = []
  for (let count = candidates.length; count > 0;)
    count = best[count] === best[count - 1] ? count - 1 : (chosen.push(candidates[count - 1]!), before[count - 1]!)
  return chosen.reverse()
}

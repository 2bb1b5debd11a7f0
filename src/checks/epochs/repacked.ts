import { sum } from '../../core/numbers.js'
import { SPARSE } from './content.js'
import { countSequences, spotsOf, type Amount, type Epoch, type Spot } from './reading.js'

/** Some of an epoch's data. Where rows were cut anew, `spots` are only the rows in which it shows best. */
export interface Portion extends Amount {
  spots: Spot[]
}

/** What one epoch has beyond another: data that the other lacks, and further copies of data that it has. */
export interface Excess {
  absent: Portion
  copies: Portion
}

/** A cut breaks four phrases, so windows keep most of theirs. Unrelated rows share next to none of their own. */
const SHARED_IF_REPACKED = 0.2
/** A row is without a match if it has so many phrases, over so many tokens, and nearly all of them are. */
const UNMATCHED = { phrases: 6, tokens: 32, share: 0.9 }
/** The border of two documents makes new phrases, but no further copies of old ones. So a shorter run of those tells. */
const COPIED = { phrases: 3, tokens: 32 }

/** `taken`: the other epoch has the phrase, but less often. */
type Match = 'found' | 'taken' | 'none'

export function portionOf(spots: Spot[]): Portion {
  return { spots, sequences: spots.length, tokens: sum(spots, ([{ lengths }, i]) => lengths[i]!) }
}

/** The phrases of an epoch, in the order of their hashes. */
export class Phrases {
  private readonly sorted: Uint32Array

  constructor(
    readonly epoch: Epoch,
    private readonly step: number,
  ) {
    const parts = epoch.map(({ content }) => content.allPhrases(step))
    this.sorted = new Uint32Array(sum(parts, ({ length }) => length))
    let at = 0
    for (const part of parts) this.sorted.set(part, (at += part.length) - part.length)
    this.sorted.sort()
  }

  static ofBoth(one: Epoch, other: Epoch): [Phrases, Phrases] {
    const step = [...one, ...other].some(({ content }) => content.isSampled) ? SPARSE : 1
    return [new Phrases(one, step), new Phrases(other, step)]
  }

  /** Whether these sequences are in the other epoch, in pieces. What many rows share, as a system prompt, counts once. */
  areIn(other: Phrases, spots: Spot[]): boolean {
    let [all, found] = [0, 0]
    for (const [{ content }, i] of spots) {
      for (const phrase of content.phrasesOf(i, this.step)) {
        const weight = 1 / this.countOf(phrase)
        all += weight
        if (other.countOf(phrase) > 0) found += weight
      }
    }
    return found > all * SHARED_IF_REPACKED
  }

  /** Rows show a long stretch of text that has no match. The counts of tokens show short ones, but not where they are. */
  beyond(other: Phrases): Excess {
    const used = new Uint32Array(other.sorted.length)
    const [absent, copies] = [new Unmatched(), new Unmatched()]
    for (const spot of spotsOf(this.epoch)) {
      const phrases = spot[0].content.phrasesOf(spot[1], this.step)
      const matches = phrases.map((phrase): Match => {
        const first = other.firstFrom(phrase)
        if (other.sorted[first] !== phrase) return 'none'
        if (other.sorted[first + used[first]!] !== phrase) return 'taken'
        used[first]!++
        return 'found'
      })
      const [none, taken] = [
        sum(matches, (each) => Number(each === 'none')),
        sum(matches, (each) => Number(each === 'taken')),
      ]
      const least = Math.max(UNMATCHED.phrases, UNMATCHED.tokens / this.step, phrases.length * UNMATCHED.share)
      const isAbsent = none + taken >= least && none >= taken
      absent.add(spot, none * this.step, isAbsent ? spot[0].lengths[spot[1]]! : 0)
      copies.add(spot, taken * this.step, taken === 0 || isAbsent ? 0 : this.tokensInRuns(phrases, matches))
    }
    const tokens = tokensBeyond(this.epoch, other.epoch)
    const areCopies = copies.tokens > tokens / 2
    const perToken = countSequences(this.epoch) / sum(this.epoch, (reading) => reading.tokens)
    return {
      absent: absent.portion(areCopies ? 0 : tokens, perToken),
      copies: copies.portion(areCopies ? tokens : 0, perToken),
    }
  }

  private tokensInRuns(phrases: number[], matches: Match[]): number {
    const run = new Set<number>()
    let tokens = 0
    for (const [i, match] of matches.entries()) {
      if (match === 'taken') run.add(phrases[i]!)
      if (matches[i + 1] === 'taken' || run.size === 0) continue
      const span = (run.size - 1) * this.step
      if (run.size >= COPIED.phrases && span >= COPIED.tokens) tokens += span
      run.clear()
    }
    return tokens
  }

  private countOf(phrase: number): number {
    return this.firstFrom(phrase + 1) - this.firstFrom(phrase)
  }

  private firstFrom(phrase: number): number {
    let [low, high] = [0, this.sorted.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if (this.sorted[middle]! < phrase) low = middle + 1
      else high = middle
    }
    return low
  }
}

/** Gathers what has no match. */
class Unmatched {
  /** About how many, with those that only a cut or a border has spoilt. */
  tokens = 0
  private sure = 0
  private readonly spots: Spot[] = []
  private worst: { spots: Spot[]; tokens: number } = { spots: [], tokens: 0 }

  add(spot: Spot, tokens: number, sure: number): void {
    this.tokens += tokens
    this.sure += sure
    if (tokens > this.worst.tokens) this.worst = { spots: [spot], tokens }
    if (sure > 0) this.spots.push(spot)
  }

  portion(leastTokens: number, sequencesPerToken: number): Portion {
    const tokens = Math.max(this.sure, leastTokens)
    const sequences = Math.max(this.spots.length, Math.ceil(tokens * sequencesPerToken))
    return { spots: this.sure > 0 || tokens === 0 ? this.spots : this.worst.spots, sequences, tokens }
  }
}

function tokensBeyond(one: Epoch, other: Epoch): number {
  const more = new Float64Array(Math.max(...one.map(({ content }) => content.lastBucket)) + 1)
  for (const { content } of one) for (let i = 0; i < more.length; i++) more[i]! += content.tokenCounts.get(i)
  for (const { content } of other) for (let i = 0; i < more.length; i++) more[i]! -= content.tokenCounts.get(i)
  return more.reduce((total, each) => total + Math.max(0, each), 0)
}

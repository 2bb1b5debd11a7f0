import type { WordList } from './words.js'

export interface Repeats {
  /** The share of the parts that came before. */
  parts: number
  characters: number
  first: string | undefined
}

/** Of lines or paragraphs. */
export function repeatsAmong(parts: readonly string[], lengthOf: (text: string) => number): Repeats {
  const seen = new Set<string>()
  const again = parts.filter((part) => seen.size === seen.add(part).size)
  const characters = again.reduce((total, part) => total + lengthOf(part), 0)
  return { parts: again.length / parts.length, characters, first: again[0] }
}

/** How many characters some runs of words take, and where one of them starts. */
export interface Runs {
  characters: number
  start: number
}

const ONCE = -1

/** The runs of `n` words in a text. They grow a word at a time, and a run that comes only once is followed no further. */
export class NGrams {
  private n = 1
  /** For each place: the first place that has the same run, or `ONCE`. Single words have their ids. */
  private readonly runs: Int32Array
  private counts: ArrayLike<number>

  constructor(
    private readonly words: WordList,
    private readonly lengths: readonly number[],
  ) {
    this.runs = Int32Array.from(words.ids)
    this.counts = words.counts
  }

  /** Every time that the commonest run comes, with a space between its words. Ask for the shortest runs first. */
  commonest(n: number): Runs {
    const places = this.growTo(n)
    let [start, most] = [0, 1]
    for (let at = 0; at < places; at++) if (this.counts[at]! > most) [start, most] = [at, this.counts[at]!]
    return { characters: places > 0 ? most * (this.lengthAt(start) + n - 1) : 0, start }
  }

  /** The runs that came before, without spaces, and each word counted once. */
  repeated(n: number): Runs {
    const places = this.growTo(n)
    const seen = new Set<number>()
    const found = { characters: 0, start: 0 }
    for (let at = 0; at < places; at++) {
      const run = this.runs[at]!
      if (run === ONCE || seen.size < seen.add(run).size) continue
      if (found.characters === 0) found.start = at
      found.characters += this.lengthAt(at)
      at += n - 1
    }
    return found
  }

  private lengthAt(start: number): number {
    let length = 0
    for (let at = start; at < start + this.n; at++) length += this.lengths[this.words.ids[at]!]!
    return length
  }

  /** Returns how many runs there are. */
  private growTo(n: number): number {
    const { runs, words } = this
    for (; this.n < n; this.n++) {
      const [firsts, counts] = [new Map<number, number>(), new Int32Array(runs.length)]
      for (let at = 0; at + this.n < runs.length; at++) {
        const shorter = runs[at]!
        if (shorter === ONCE || this.counts[shorter]! < 2) {
          runs[at] = ONCE
          continue
        }
        const key = shorter * words.spellings.length + words.ids[at + this.n]!
        let first = firsts.get(key)
        if (first === undefined) firsts.set(key, (first = at))
        counts[(runs[at] = first)]!++
      }
      this.counts = counts
    }
    return runs.length - n + 1
  }
}

import type { Passage, Role } from '../common/passages.js'
import { wordSize, type Unit, type Words } from '../common/words.js'
import { Postings } from './postings.js'

export interface Measure {
  unit: Unit
  /** The size of a long run. */
  run: number
}

/** `scanned` has the text of `indexed`, in its pieces `from` up to `to`. */
export interface Match {
  kind: 'same' | 'short' | 'inside' | 'run'
  indexed: Passage
  scanned: Passage
  from: number
  to: number
}

/** How many words a text needs before it means something that the other side has it too. */
const SAME_FROM: Record<Role, number> = { whole: 0, prompt: 3, context: 5, other: 5, answer: Infinity }
const SHORT_UNDER = 5
/** The same, for a question that the other side has in a later turn. */
const ASKS_FROM = { prompt: 4, whole: 5 }
/** The same, for finding it inside a longer text. The lines of a corpus are stock phrases more often than questions are. */
const INSIDE_FROM = { line: 8, question: 6, unspaced: 5 }
/** A text is looked for inside others by its first letters. */
const ANCHOR = 12

/** Some passages, to be found in others: whole, inside them, or by a long run. Each method takes a passage as `words`. */
export class TextIndex {
  private readonly same: Postings
  private readonly questions: Postings
  private readonly followUps: Postings
  private readonly inside: Postings
  private readonly runs: Postings
  private readonly lengths = new Map<number, number[]>()
  private readonly word: number

  constructor(
    private readonly measure: Measure,
    everyRow: boolean,
  ) {
    this.same = new Postings(everyRow)
    this.questions = new Postings(everyRow)
    this.followUps = new Postings(everyRow)
    this.inside = new Postings(everyRow)
    this.runs = new Postings(everyRow)
    this.word = wordSize(measure.unit)
  }

  addWhole(passage: Passage, words: Words): void {
    if (this.standsAlone(passage, words)) this.same.add(words.hash(0, words.letters), passage)
    if (passage.isFollowUp) this.followUps.add(words.hash(0, words.letters), passage)
    else if (this.asks(passage, words)) this.questions.add(words.hash(0, words.letters), passage)
  }

  addRuns(passage: Passage, words: Words): void {
    words.eachRun(this.measure.run, (hash, from, to) => {
      if (words.isVaried(from, to)) this.runs.add(hash, passage)
    })
  }

  /** Texts of up to three runs qualify, because a hyphen or two that is dropped can break every run of theirs. */
  fitsInside({ item, role, text }: Passage, words: Words): boolean {
    const { size, letters, count } = words
    if (role === 'answer' || letters < ANCHOR || size >= 3 * this.measure.run) return false
    const isLine = item.isDocument && !/[?？]\s*$/.test(text)
    const isUnspaced = this.measure.unit === undefined && count >= ANCHOR
    const least = isLine ? INSIDE_FROM.line : isUnspaced ? INSIDE_FROM.unspaced : INSIDE_FROM.question
    return size >= least * this.word && words.isVaried(0, count)
  }

  addInside(passage: Passage, words: Words): void {
    if (!this.fitsInside(passage, words)) return
    this.inside.add(words.hash(0, words.letters), passage)
    const anchor = words.hash(0, ANCHOR).a >> 2
    const lengths = this.lengths.get(anchor)
    if (!lengths) this.lengths.set(anchor, [words.letters])
    else if (!lengths.includes(words.letters)) lengths.push(words.letters)
  }

  findWhole(scanned: Passage, words: Words, found: (match: Match) => void): void {
    // Two later turns are not compared in this way: any two sets have "Can you tell me more about that?".
    const others = scanned.isFollowUp ? this.questions : this.asks(scanned, words) ? this.followUps : undefined
    for (const indexed of others?.take(words.hash(0, words.letters)) ?? [])
      found({ kind: 'same', indexed, scanned, from: 0, to: words.count })
    if (!this.standsAlone(scanned, words)) return
    for (const indexed of this.same.take(words.hash(0, words.letters)) ?? []) {
      const short = indexed.item.isDocument && scanned.item.isDocument && words.size < SHORT_UNDER * this.word
      found({ kind: short ? 'short' : 'same', indexed, scanned, from: 0, to: words.count })
    }
  }

  findInside(scanned: Passage, words: Words, found: (match: Match) => void): void {
    if (this.lengths.size === 0) return
    const { starts, letters } = words
    for (let from = 0; starts[from]! + ANCHOR <= letters; from++) {
      const start = starts[from]!
      const lengths = this.lengths.get(words.hash(start, start + ANCHOR).a >> 2)
      if (!lengths) continue
      for (const length of lengths) {
        // A text that is all of the other is the business of `findWhole`.
        const to = start + length > letters || length === letters ? -1 : words.pieceAt(start + length)
        if (to === -1) continue
        for (const indexed of this.inside.take(words.hash(start, start + length)) ?? [])
          found({ kind: 'inside', indexed, scanned, from, to })
      }
    }
  }

  findRuns(scanned: Passage, words: Words, found: (match: Match) => void): void {
    words.eachRun(this.measure.run, (hash, from, to) => {
      const passages = this.runs.take(hash)
      if (passages) for (const indexed of passages) found({ kind: 'run', indexed, scanned, from, to })
    })
  }

  private asks({ role }: Passage, { size }: Words): boolean {
    return (role === 'prompt' || role === 'whole') && size >= ASKS_FROM[role] * this.word
  }

  private standsAlone({ role }: Passage, { size }: Words): boolean {
    return size >= Math.min(SAME_FROM[role] * this.word, this.measure.run)
  }
}

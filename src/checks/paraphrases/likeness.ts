import type { Item } from '../common/passages.js'
import { WORD, Words } from '../common/words.js'
import { askForOtherThings, countShared, numbersDiffer, numbersIn } from './particulars.js'

/** What is compared of two texts that the model finds alike. */
export interface Wording {
  text: string
  /** It is cut from a longer text. */
  isPart: boolean
  isQuestion: boolean
  /** The row's answers, if all are short. */
  shortAnswers: string | undefined
}

/** In characters. The longer two texts on one subject are, the more alike the model finds them. */
const SEVERAL_SENTENCES = 100
const PASSAGE = 400
/** Rewordings share about this much of their words, or less. */
const USUAL_OVERLAP = 1 / 3
/** A long text and its rewording share at least this much. */
const LEAST_OVERLAP = 0.25
const SHORT_ANSWER = 5 * WORD
/** So much of a long text is compared by its words. */
export const MOST_COMPARED = 3000

const words = new Words()

function vocabularyOf(text: string): Set<number> {
  const { starts, count } = words.read(text.slice(0, MOST_COMPARED))
  return new Set(Array.from({ length: count }, (_, piece) => words.hash(starts[piece]!, starts[piece + 1]!).a))
}

/** The Jaccard similarity of their words. */
function overlapOf(one: string, other: string): number {
  const [a, b] = [vocabularyOf(one), vocabularyOf(other)]
  const shared = countShared(a, b)
  return shared / (a.size + b.size - shared)
}

/** Whether two long texts share enough words for one to be a rewording of the other. */
export function mayBeReworded(one: string, other: string): boolean {
  return one === other || overlapOf(one, other) >= LEAST_OVERLAP
}

export function answersOf({ passages }: Item): string[] {
  return passages.filter(({ role, isFollowUp }) => role === 'answer' && !isFollowUp).map(({ text }) => text)
}

export function shortAnswersOf(item: Item): string | undefined {
  const answers = answersOf(item)
  const areShort = answers.every((text) => text.length < 100 && words.read(text).size <= SHORT_ANSWER)
  // The letter of a choice says nothing.
  const telling = answers.filter((text) => !/^\W*[a-z]\W*$/i.test(text))
  return areShort && telling.length > 0 ? telling.join('\n') : undefined
}

function answersDiffer({ shortAnswers: one }: Wording, { shortAnswers: other }: Wording): boolean {
  if (one === undefined || other === undefined) return false
  const [a, b] = [one, other].map((text) => vocabularyOf(text.replaceAll(/\b(the|an?|of|and|in|on|to)\b/gi, ' ')))
  return countShared(a!, b!) === 0 && countShared(numbersIn(one), numbersIn(other)) === 0
}

/** Whether two texts say the same, given the model's similarity and the least that counts. */
export function saySame(one: Wording, other: Wording, similarity: number, least: number): boolean {
  const [shorter, longer] = [one.text.length, other.text.length].sort((a, b) => a - b) as [number, number]
  const [a, b] = [numbersIn(one.text), numbersIn(other.text)]
  if (numbersDiffer(a, b, longer > 1.5 * shorter) || askForOtherThings(one.text, other.text)) return false
  const overlap = overlapOf(one.text, other.text)
  // How far the bar moves from `least` towards 1. Shared words make texts alike, whatever they say.
  const doubts = [shorter > SEVERAL_SENTENCES ? 0.15 : 0, overlap - USUAL_OVERLAP]
  // Three numbers in common are no chance.
  if (countShared(a, b) < 3) {
    // A paragraph on the subject of a question is no rewording of it.
    if (longer > 2.5 * shorter + 20) return false
    const isProse = shorter > PASSAGE || !(one.isQuestion || other.isQuestion)
    if (isProse || (one.isPart && other.isPart)) doubts.push(0.5)
    if (answersDiffer(one, other)) doubts.push(0.8)
  }
  return similarity >= least + (1 - least) * Math.max(...doubts)
}

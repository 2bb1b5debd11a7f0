import type { Item } from '../common/passages.js'
import { WORD, Words } from '../common/words.js'
import { askForOtherThings, countShared, numbersDiffer, numbersIn } from './particulars.js'

/** What is compared of two texts that the model finds alike. */
export interface Wording {
  text: string
  /** It is cut from a longer text. */
  isPart: boolean
  isQuestion: boolean
  shortAnswers: string[]
}

/** In characters. The longer two texts on one subject are, the more alike the model finds them. */
const SEVERAL_SENTENCES = 100
const PASSAGE = 400
/** Rewordings share about this much of their words, or less. */
const USUAL_OVERLAP = 1 / 3
/** A long text and its rewording share at least this much. */
const LEAST_OVERLAP = 0.25
const SHORT_ANSWER = { words: 5, characters: 100 }
const MOST_ANSWERS = 10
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

/** None unless the row is one of a set with short answers. */
export function shortAnswersOf(item: Item): string[] {
  const answers = answersOf(item)
  if (answers.some((text) => text.length > SHORT_ANSWER.characters)) return []
  // The letter of a choice says nothing.
  const telling = answers.filter((text) => !/^\W*[a-z]\W*$/i.test(text)).slice(0, MOST_ANSWERS)
  return telling.some((text) => words.read(text).size <= SHORT_ANSWER.words * WORD) ? telling : []
}

/** `Austen` is `Jane Austen`, and `8,849 m` is `8849 metres`. `Lake Superior` is not `Lake Erie`. */
function areOneAnswer(one: string, other: string): boolean {
  const keyWordsOf = (text: string): Set<number> =>
    vocabularyOf(text.replaceAll(/\b(the|an?|of|and|in|on|to)\b/gi, ' '))
  return [keyWordsOf, numbersIn].some((setOf) => {
    const [a, b] = [setOf(one), setOf(other)]
    const fewer = Math.min(a.size, b.size)
    return fewer > 0 && countShared(a, b) === fewer
  })
}

function answersDiffer({ shortAnswers: own }: Wording, { shortAnswers: others }: Wording): boolean {
  return own.length > 0 && others.length > 0 && !own.some((one) => others.some((other) => areOneAnswer(one, other)))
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

// Real tables, and sets of text that are apart by a rule of our own.
import { lettersOf, once, rowsIn, sample, someDocuments } from './real-text.ts'

/** SQuAD's rows: several questions on each context. A question that is asked twice is kept once. */
export const squad = once(() => {
  const rows = rowsIn('qa/xquad-en-rows.jsonl.gz')
  return [...new Map(rows.map((row) => [lettersOf(row.question), row])).values()]
})

export const someSquad = (dice) =>
  sample(dice, squad(), 80).map(({ id, title, context, question, answers }) => {
    return { id, title, context, question, answer: answers.text[0], start: answers.answer_start[0] }
  })

/** Questions of Natural Questions, none of which lies inside another. */
export function someQuestions(dice, count) {
  const rows = sample(dice, rowsIn('qa/nq-open-dev.jsonl'), count)
  const letters = rows.map(({ question }) => lettersOf(question))
  return rows
    .filter((_, i) => !letters.some((other, j) => j !== i && other.includes(letters[i])))
    .map(({ question, answer }) => ({ question, answer: answer[0] }))
}

/** Two parts of one corpus. The first has no run of 40 letters of the second, or of 24 in Korean and Chinese. */
export function twoParts(dice, corpora?) {
  const texts = someDocuments(dice, corpora, 100)
  const heldOut = texts.splice(0, 20)
  const runsOf = (text) => {
    const [letters, length] = [lettersOf(text), /[\p{sc=Hangul}\p{sc=Han}]/u.test(text) ? 24 : 40]
    return Array.from({ length: letters.length - length + 1 }, (_, i) => letters.slice(i, i + length))
  }
  const taken = new Set(heldOut.flatMap(runsOf))
  return { train: texts.filter((text) => !runsOf(text).some((run) => taken.has(run))), heldOut }
}

import { corpus, dataset } from 'vitest-llm-data'
import { plant, quiet } from './harness.ts'
import { someQuestions, someSquad, squad, twoParts } from './real-rows.ts'
import { below, ENGLISH, fileOf, rotate, sample, someDocuments, spoilOne, xquad } from './real-text.ts'

const SPACED = [...ENGLISH, ...['de', 'es', 'ru', 'tr', 'ar', 'hi'].map(xquad)]
const HEADINGS = ['= = History = =', 'CHAPTER I.', 'See also', '참고 문헌', 'External links']

/** One row becomes a copy of an earlier one, which the finding must name too. */
function copyOne(dice, rows, copy = (row) => row) {
  let original
  const { file, at } = spoilOne(dice, rows, (_, i) => copy(rows[(original = below(dice, i))]), 1)
  return { file, at, mentions: `${file}:${original + 1}` }
}

plant('duplicate', 'a document that comes twice', (dice) => {
  const { file, ...target } = copyOne(dice, someDocuments(dice))
  return { check: () => dice.expect(corpus(file)).toHaveNoDuplicates(), ...target }
})

plant('duplicate', 'a row that comes again with a new id and its keys in another order', (dice) => {
  const copy = (row) => ({ ...Object.fromEntries(Object.entries(row).reverse()), id: 'new' })
  const { file, ...target } = copyOne(dice, someSquad(dice), copy)
  return { check: () => dice.expect(dataset(file)).toHaveNoDuplicates(), ...target }
})

plant('near-duplicate', 'a copy with one word changed, a footer, or in capitals', (dice) => {
  const texts = someDocuments(dice, SPACED, 200).filter((text) => text.split(' ').length >= 70)
  const { file, ...target } = copyOne(dice, texts, (text) => {
    const words = text.split(' ')
    const changed = words.with(below(dice, words.length), 'changed').join(' ')
    return rotate(dice, [changed, `${text}\nAll rights reserved.`, `“${text.toUpperCase()}”`])
  })
  return { check: () => dice.expect(corpus(file)).toHaveNoDuplicates({ similarity: 0.8 }), ...target }
})

plant('short-duplicate', 'a heading that comes twice', (dice) => {
  const heading = dice.pick(HEADINGS)
  const { file, at } = spoilOne(dice, [heading, ...someDocuments(dice)], () => heading, 1)
  return { check: () => dice.expect(corpus(file)).toHaveNoDuplicates(), at }
})

quiet('distinct documents', async (dice) => {
  await dice.expect(corpus(fileOf(someDocuments(dice)))).toHaveNoDuplicates({ similarity: 0.8 })
})

quiet('one context with different questions, and one prompt with different answers', async (dice) => {
  const from = below(dice, squad().length - 80)
  await dice.expect(dataset(fileOf(squad().slice(from, from + 80)))).toHaveNoDuplicates({ similarity: 0.8 })
  const [prompt, ...answers] = someDocuments(dice)
  await dice.expect(answers.map((answer) => ({ prompt, answer }))).toHaveNoDuplicates({ similarity: 0.8 })
})

plant('contamination', 'a held-out question in another case and spacing, with another answer', (dice) => {
  const train = someQuestions(dice, 150)
  const heldOut = train.splice(0, 40)
  const [leaked, other] = [below(dice, 40), fileOf(heldOut)]
  const { question } = heldOut[leaked]
  const written = rotate(dice, [`${question}? `, question.toUpperCase(), question.replaceAll(' ', '  ')])
  const { file, at } = spoilOne(dice, train, (row) => ({ ...row, question: written }))
  const mentions = `${other}:${leaked + 1}`
  return { check: () => dice.expect(dataset(file)).toBeDisjointFrom(dataset(other)), at, mentions }
})

plant('contamination', 'a held-out question inside a web page', (dice) => {
  const heldOut = someQuestions(dice, 40)
  const { question } = dice.pick(heldOut)
  const { file, at } = spoilOne(dice, someDocuments(dice, ENGLISH), (text) => `${text} Quiz: ${question}? Read on.`)
  return { check: () => dice.expect(corpus(file)).toBeDisjointFrom(dataset(fileOf(heldOut))), at }
})

plant('contamination', 'up to 200 characters of a held-out document, in any script', (dice) => {
  const { train, heldOut } = twoParts(dice)
  const leaked = dice.pick(heldOut)
  const part = leaked.slice(below(dice, Math.max(0, leaked.length - 200))).slice(0, 200)
  const { file, at } = spoilOne(dice, train, (text) => `${text} ${part}`)
  return { check: () => dice.expect(corpus(file)).toBeDisjointFrom(corpus(fileOf(heldOut))), at }
})

plant('short-overlap', 'a heading in both corpora', (dice) => {
  const [{ train, heldOut }, heading] = [twoParts(dice), dice.pick(HEADINGS)]
  const { file, at } = spoilOne(dice, train, () => heading)
  return { check: () => dice.expect(corpus(file)).toBeDisjointFrom(corpus(fileOf([...heldOut, heading]))), at }
})

plant('template-overlap', 'a leaked passage that many held-out prompts quote', (dice) => {
  const [passage, ...others] = someDocuments(dice, [xquad('en')], 17)
  const asked = sample(dice, squad(), 20)
  const heldOut = asked.map(({ question }, i) => ({ prompt: `${others[i] ?? passage}\n\n${question}` }))
  const { file, at } = spoilOne(dice, someDocuments(dice, ENGLISH.slice(1), 150), () => passage)
  return { check: () => dice.expect(corpus(file)).toBeDisjointFrom(dataset(fileOf(heldOut))), at }
})

quiet('two parts of one corpus', async (dice) => {
  const { train, heldOut } = twoParts(dice)
  await dice.expect(corpus(fileOf(train))).toBeDisjointFrom(corpus(fileOf(heldOut)))
})

quiet('a shared system prompt or instruction, and shared short answers', async (dice) => {
  const system = 'You are a careful assistant. Answer each of the following questions in as few words as you can.'
  const train = someQuestions(dice, 150).map(({ question, answer: own }) => {
    const answer = dice.pick([own, 'Yes', 'I do not know.', 'the United States of America'])
    const turns = Object.entries({ system, user: question, assistant: answer })
    return rotate(dice, [
      { system, question, answer },
      { messages: turns.map(([role, content]) => ({ role, content })) },
      { prompt: `${system}\n${question}`, completion: answer },
    ])
  })
  const heldOut = train.splice(0, 40)
  await dice.expect(dataset(fileOf(train))).toBeDisjointFrom(dataset(fileOf(heldOut)))
})

// Rows and questions that come again in another form, and columns that are not as in the other rows.
import { dataset } from 'vitest-llm-data'
import { collect, DATA } from '../test/support/index.ts'
import { say } from './chat/rows.ts'
import { plant, quiet } from './harness.ts'
import { someQuestions, someSquad } from './real-rows.ts'
import { below, once, rotate, sample, someDocuments, spoilOne } from './real-text.ts'

plant('duplicate', 'a copy with another id, address or date', (dice) => {
  const label = rotate(dice, [
    (i) => ({ conversation_id: `c${i}` }),
    (i) => ({ url: `https://example.org/${i}`, timestamp: new Date(i * 1e9).toISOString() }),
    (i) => ({ metadata: { source: `https://example.org/${i}`, warcRecordId: `r${i}` } }),
    (i) => ({ created_at: 1.7e9 + i }),
  ])
  const rows = someDocuments(dice).map((text, i) => ({ text, ...label(i) }))
  const { file, at } = spoilOne(dice, rows, (row, index) => ({ ...row, text: rows[below(dice, index)].text }), 1)
  return { check: () => dice.expect(dataset(file)).toHaveNoDuplicates(), at }
})

quiet('one question about many pictures, and figures by date', async (dice) => {
  const { question, answer } = someQuestions(dice, 5)[0]
  const numbers = [...Array(30).keys()]
  await dice.expect(numbers.map((i) => ({ question, answer, image_id: i }))).toHaveNoDuplicates()
  await dice
    .expect(numbers.map((i) => ({ question, answer, url: `https://example.org/${i}.jpg` })))
    .toHaveNoDuplicates()
  await dice.expect(numbers.map((i) => ({ date: `2024-01-${i + 1}`, city: 'New York', rain: 0 }))).toHaveNoDuplicates()
})

plant('mixed-column-types', 'a number among texts, with no schema', (dice) => {
  const { file, at } = spoilOne(dice, someSquad(dice), (row) => ({ ...row, [dice.pick(['answer', 'title'])]: 1984 }))
  return { check: () => dice.expect(dataset(file)).toHaveCleanText(), at }
})

plant('empty-text', 'a row without its answer or its question', (dice) => {
  const { file, at } = spoilOne(dice, someSquad(dice), (row) => ({
    ...row,
    [dice.pick(['answer', 'question'])]: undefined,
  }))
  return { check: () => dice.expect(dataset(file)).toHaveCleanText(), at }
})

const gsm8k = once(() => collect(dataset(`${DATA}/formats/hf-datasets/gsm8k-test.parquet`)))
const problems = async (dice, count) => sample(dice, await gsm8k(), count).map(({ extra_info }) => extra_info)

plant('contamination', 'a held-out problem that has many solutions', async (dice) => {
  const all = await problems(dice, 405)
  const [heldOut, train] = [all.slice(0, 5), all.slice(5)].map((part) =>
    part.map(({ question, answer }) => ({ problem: question, solution: answer })),
  )
  const sampled = heldOut.flatMap(({ problem }) =>
    someDocuments(dice, undefined, 12).map((solution) => ({ problem, solution })),
  )
  const { file, at } = spoilOne(dice, train, (row) => ({ ...row, problem: dice.pick(heldOut).problem }))
  return { check: () => dice.expect(dataset(file)).toBeDisjointFrom(sampled), at }
})

plant('contamination', 'a held-out question in a later turn', (dice) => {
  const [leaked, ...others] = someQuestions(dice, 120)
  const round = ({ question, answer }) => [say('user', question), say('assistant', answer)]
  const chats = others.slice(0, 40).map((first, i) => ({ messages: [...round(first), ...round(others[40 + i])] }))
  const { file, at } = spoilOne(dice, chats, ({ messages }) => ({
    messages: [...messages, ...round({ ...leaked, answer: 'No idea.' })],
  }))
  return { check: () => dice.expect(dataset(file)).toBeDisjointFrom([leaked, ...others.slice(80)]), at }
})

quiet('two sets of questions with one short instruction, and chats with one follow-up', async (dice) => {
  const instruction = dice.pick([
    'Think step by step, and give the final answer after "####".',
    'Reply with a few words and nothing else, please.',
  ])
  const asked = someQuestions(dice, 200)
  const chats = asked.map(({ question, answer }) => ({
    messages: [
      say('user', `${question}? ${instruction}`),
      say('assistant', answer),
      say('user', 'Can you tell me more about that?'),
      say('assistant', 'No.'),
    ],
  }))
  await dice.expect(chats.slice(0, 100)).toBeDisjointFrom(chats.slice(100))
})

import { conversations, corpus, dataset } from 'vitest-llm-data'
import { credentials, PERSONAL } from '../test/support/secrets.ts'
import { CALLS, CHATS, PAIRS, sample, SINGLE as ALL_SINGLE, withContent } from './chat/rows.ts'
import { plant, quiet } from './harness.ts'
import { below, fileOf, KOREAN, rotate, someDocuments, spoilOne } from './real-text.ts'

/** Without greetings, and without questions to which None is an answer. */
const SINGLE = ALL_SINGLE.filter(
  ({ messages: [{ content }] }) =>
    content.length >= 24 &&
    !/\b(none|null|what|which|how (many|much)|if|extract|all|any|python|javascript|sql)\b/i.test(content),
)

/** As a word of its own, anywhere in the text. */
function among(dice, text, insert) {
  const words = text.split(' ')
  return words.toSpliced(below(dice, words.length + 1), 0, ` ${insert} and`).join(' ')
}

function plantInAnswer(code, label, spoil) {
  plant(code, label, (dice) => {
    const { file, at } = spoilOne(dice, sample(dice.random, SINGLE), (row) =>
      withContent(row, -1, (answer) => spoil(answer, dice, row.messages[0].content)),
    )
    return { check: () => dice.expect(rotate(dice, [conversations, dataset])(file)).toHaveSoundContent(), at }
  })
}

function plantInDocument(code, label, spoil, corpora?) {
  plant(code, label, (dice) => {
    const { file, at } = spoilOne(dice, someDocuments(dice, corpora), (text) => spoil(text, dice))
    return { check: () => dice.expect(corpus(file)).toHaveSoundContent(), at }
  })
}

function withSecret(text, dice) {
  const [, secret, line = secret] = rotate(dice, credentials(dice.seed))
  return among(dice, text, line)
}

plantInAnswer('secret', 'one of twelve credentials in an answer', withSecret)
plantInDocument('secret', 'one of twelve credentials in a document', withSecret)
plantInAnswer('personal-data', "a person's address or number", (text, dice) =>
  among(dice, text, `at ${rotate(dice, PERSONAL)[1]}`),
)

plantInAnswer('degenerate-text', 'an answer that ends in a loop of its own words', (answer, dice) => {
  const phrase = `${answer} so then`.split(/\s+/).slice(-3 - below(dice, 12))
  return `${answer.replaceAll('`', '')} ${`${phrase.join(' ').replaceAll('`', '')} `.repeat(60 + below(dice, 340))}`
})
plantInAnswer('degenerate-text', "a server's error as the answer", (_, dice) =>
  rotate(dice, ['Error: 429 Too Many Requests', "Error code: 500 - {'error': {}}", 'Request timed out.', '$ERROR$']),
)
plantInAnswer('degenerate-text', 'None as the answer', (_, dice) => rotate(dice, ['None', 'nan', 'null']))
plantInAnswer('degenerate-text', 'the prompt as the answer', (_, _dice, prompt) => prompt)

const asEscape = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`
const NEWS = KOREAN.slice(0, 1)
plantInDocument('degenerate-text', 'Korean saved as ASCII', (text) => text.replaceAll(/[^\0-\x7f]/gu, '?'), NEWS)
plantInDocument('degenerate-text', 'Korean as escapes', (text) => text.replaceAll(/[^\0-\x7f]/g, asEscape), NEWS)

plantInAnswer('broken-markup', 'reasoning that is cut off', (answer) => `<think>\n${answer}`)
plantInAnswer('broken-markup', 'an inline call as Python prints it', (_, dice) => {
  const [call] = dice.pick(CALLS).messages.at(-1).tool_calls
  return `<tool_call>\n{'name': '${call.function.name}', 'arguments': {}}\n</tool_call>`
})
plantInAnswer(
  'broken-markup',
  "another model's end of turn",
  (answer, dice) =>
    answer + rotate(dice, ['<|eot_id|>', '<|im_end|>', '<end_of_turn>', '</s>', '<｜end▁of▁sentence｜>']),
)
plantInAnswer('broken-markup', 'parts printed as text', (text) => `[{'type': 'text', 'text': ${JSON.stringify(text)}}]`)

plant('conflicting-answers', 'a chat that comes again with another answer', (dice) => {
  const rows = [...new Map(sample(dice.random, SINGLE).map((row) => [row.messages[0].content, row])).values()]
  const file = fileOf([...rows, withContent(dice.pick(rows), -1, () => 'It cannot be known.')])
  return {
    check: () => dice.expect(conversations(file)).toHaveSoundContent(),
    at: { file, line: rows.length + 1 },
    asWarning: true,
  }
})

quiet('what real chats, calls, pairs and documents in 13 languages say', async (dice) => {
  for (const pool of [CHATS, CALLS, PAIRS])
    await dice.expect(dataset(fileOf(sample(dice.random, pool)))).toHaveSoundContent()
  await dice.expect(corpus(fileOf(someDocuments(dice)))).toHaveSoundContent()
})

import { describe, expect, test } from 'vitest'
import { corpus, dataset } from 'vitest-llm-data'
import { seededRandom } from '../../src/core/random.ts'
import {
  codesOf,
  collect,
  DATA,
  errorCodesOf,
  failure,
  fileWith,
  has,
  jsonLines,
  lastReport,
} from '../support/index.ts'

/** Made-up words, which differ for each seed. */
function prose(seed, words = 60) {
  const random = seededRandom(seed)
  return Array.from({ length: words }, () => Math.floor(random() * 1e7).toString(36)).join(' ')
}

const many = (count, make) => Array.from({ length: count }, (_, i) => make(i))
const within = (text, seed = 0) => `${prose(seed + 7000, 20)}. ${text} ${prose(seed + 8000, 20)}`

/** The codes for one side against the other. They must be the same whichever side is made the larger. */
async function codes(task, subject, other, options = {}) {
  const grown = (rows, seed) => [...rows, typeof rows[0] === 'string' ? prose(seed, 3000) : pad(rows[0], seed)]
  const pad = (row, seed) => Object.fromEntries(Object.keys(row).map((key, i) => [key, prose(seed + i, 3000)]))
  const all = { ...options, allow: [], warn: ['contamination'] } as const
  await expect(grown(subject, 9100)).toBeDisjointFrom(other, all)
  const found = codesOf(task)
  await expect(subject).toBeDisjointFrom(grown(other, 9200), all)
  expect(codesOf(task)).toEqual(found)
  return found
}

const ONE = { contamination: 1 }
const SYSTEM =
  'You are a careful assistant for a shop that sells bicycles, and you answer every question in one short line.'

test('the message names both rows and what they share', async () => {
  const run = 'the farmers drove their cattle up the hill and waited there for the rain to stop'
  const train = fileWith(
    'train.txt',
    `what is 6 x 7? \nNothing here.\nQuiz night! Who built the first bridge over the river? Nobody knew.\nAt dawn ${run}.\n`,
  )
  const questions = ['Who built the first bridge over the river', 'What is 6 x 7?', `Why is it that ${run}?`]
  const heldOut = fileWith('test.jsonl', jsonLines(questions.map((question) => ({ question, answer: 'yes' }))))
  expect(await failure(expect(corpus(train)).toBeDisjointFrom(dataset(heldOut)))).toMatchInlineSnapshot(`
    "expect(rows).toBeDisjointFrom(other)

    Expected: no document shares its text, or a run of 13 words, with the other side
    Measured: shared text in 3 of 4 documents (75%)
    Read:     4 documents from <tmp>/train.txt, against 3 rows from <tmp>/test.jsonl

    error contamination: 3 documents with text that the other side has too
      at <tmp>/train.txt:1: the same text as <tmp>/test.jsonl:2 of the other side
        this:  "what is 6 x 7? "
        other: "What is 6 x 7?"
      at <tmp>/train.txt:3: holds the text of <tmp>/test.jsonl:1 of the other side
        shared: "who built the first bridge over the river"
        this:   "Quiz night! Who built the first bridge over the river? Nobody knew."
        other:  "Who built the first bridge over the river"
      at <tmp>/train.txt:4: shares a run with <tmp>/test.jsonl:3 of the other side
        shared: "the farmers drove their cattle up the hill and waited there for the"
        this:   "At dawn the farmers drove their cattle up the hill and waited there for "…
        other:  "Why is it that the farmers drove their cattle up the hill and waited the"…
      Cause: The split was made before duplicates were removed, or both sides draw on one source. Scores on such rows measure memory.
      Fix:   Remove these rows from the training side. If the shared text is only an instruction, name the content in by."
  `)
})

test('between two corpora, a match of under 5 words is a warning', async ({ task }) => {
  const attempt = expect(['Chapter One', 'It rained.']).toBeDisjointFrom(['CHAPTER ONE.'], { strict: true })
  expect(await failure(attempt)).toMatchInlineSnapshot(`
    "expect(rows).toBeDisjointFrom(other)

    Expected: no document shares its text, or a run of 13 words, with the other side
    Measured: shared text in 1 of 2 documents (50%)
    Read:     2 documents from an array, against 1 document from an array
    Note:     With strict, a warning fails the test.

    warning short-overlap: 1 document of under 5 words that the other side has too
      at row 0: the same text as row 0 of the other side
        this:  "Chapter One"
        other: "CHAPTER ONE."
      Cause: Headings, names and stock phrases occur in any two corpora.
      Fix:   If that is what they are, allow: ['short-overlap']."
  `)
  expect(await codes(task, ['a b c d', 'What is 6 x 7?'], ['A, b, c, d', 'what is 6 x 7? '])).toEqual({
    contamination: 1,
    'short-overlap': 1,
  })
  expect(await codes(task, [{ text: 'Chapter One' }], [{ text: 'chapter one' }])).toEqual(ONE)
})

describe('finds', () => {
  test.for([
    ['Unicode form', 'Où est le café numéro １?', 'ou\u0300 est le cafe\u0301 nume\u0301ro 1'],
    ['punctuation', "Who's the well-known U.S. author?", 'whos the wellknown US author'],
    ['case', 'Wie groß ist die Straße', 'WIE GROSS IST DIE STRASSE'],
    ['Korean spacing', '형법상 미수범에 대한 설명으로 옳은 것은?', '형법 상 미수범에대한 설명으로 옳은것은'],
  ])('a question that differs in %s', async ([, one, other], { task }) => {
    expect(await codes(task, [{ question: one, answer: 'a' }], [{ question: other, answer: 'b' }])).toEqual(ONE)
  })

  test.for([
    ['English', 'who painted the ceiling of the old chapel', 'Who painted the ceiling of the old chapel?'],
    [
      'Korean',
      '한강에서 가장 오래된 다리는 언제 세워졌는가?',
      '문제:한강 에서 가장오래된 다리는 언제 세워 졌는가를 묻는다',
    ],
    ['Chinese', '这条河上最古老的桥是哪一年建成的？', '老师问这条河上，最古老的桥是哪一年建成的然后走了'],
    ['Thai', 'สะพานที่เก่าแก่ที่สุดในเมืองนี้สร้างขึ้นเมื่อใด', 'ครูถามว่าสะพานที่เก่าแก่ที่สุด ในเมืองนี้สร้างขึ้นเมื่อใดแล้วก็ไป'],
  ])('a short question in %s inside a document', async ([, question, planted], { task }) => {
    expect(await codes(task, [within(planted)], [{ question }])).toEqual(ONE)
    expect(await codes(task, [{ question }], [within(planted)])).toEqual(ONE)
    expect(await codes(task, [{ question }], [within(planted!.slice(0, 15))])).toEqual({})
  })

  test('a short line of a corpus inside a document, if it is a question', async ({ task }) => {
    const question = 'What is the capital of Peru?'
    expect(await codes(task, [within(question)], [question])).toEqual(ONE)
  })

  test('text in a column that is often a label', async ({ task }) => {
    const pair = { source: 'Good morning', target: 'Bonjour' }
    expect(await codes(task, [pair], [pair])).toEqual(ONE)
    expect(await codes(task, [{ source: prose(1), summary: 'x' }], [{ source: prose(1), summary: 'y' }])).toEqual(ONE)
  })

  test('a question that every training document quotes', async ({ task }) => {
    const question = prose(1, 20)
    const train = many(4, (i) => within(question, i))
    expect(await codes(task, train, [{ question }])).toEqual({ contamination: 4 })
  })

  test('a run of 13 words and not of 12, or of ngram units', async ({ task }) => {
    const sides = (run) => [[within(run, 1)], [within(run, 2)]] as const
    expect(await codes(task, ...sides(prose(1, 13)))).toEqual(ONE)
    expect(await codes(task, ...sides(prose(1, 12)))).toEqual({})
    expect(await codes(task, ...sides(prose(1, 8)), { ngram: 8 })).toEqual(ONE)
    const han = many(26, (i) => String.fromCharCode(0x4e00 + i * 7)).join('')
    expect(await codes(task, ...sides(han))).toEqual(ONE)
    expect(await codes(task, ...sides(han.slice(1)))).toEqual({})
    expect(await codes(task, ...sides(han.slice(1)), { unit: 'character', ngram: 25 })).toEqual(ONE)
    expect(await codes(task, ...sides(han), { unit: 'word' })).toEqual({})
  })

  test('a context that the other side asks other questions about', async ({ task }) => {
    const side = (seed) => many(4, (i) => ({ context: prose(1), question: prose(seed + i, 8) }))
    expect(await codes(task, side(10), side(20))).toEqual({ contamination: 4 })
  })
})

describe('quiet on', () => {
  const chat = (question, answer = 'I do not know the answer to that.') => ({
    messages: [
      { role: 'system', content: SYSTEM },
      { role: 'user', content: question },
      { role: 'assistant', content: answer },
    ],
  })

  test('a shared system prompt, as a message or a column', async ({ task }) => {
    expect(await codes(task, [chat('Is it red?')], [chat('Is it blue?')])).toEqual({})
    expect(await codes(task, [chat('Is it red?', 'Yes')], [chat('is it red', 'No')])).toEqual(ONE)
    expect(await codes(task, [{ system: SYSTEM, q: 'Red?' }], [{ system: SYSTEM, q: 'Blue?' }])).toEqual({})
  })

  test('a system prompt inside the text, but not on a question after it', async ({ task }) => {
    const side = (seed) => many(20, (i) => `${SYSTEM} ${['How', 'Why', 'Who'][i % 3]} ${prose(seed + i, 9)}`)
    expect(await codes(task, side(100), side(200))).toEqual({})
    expect(lastReport(task).notes.join()).toContain('taken for a template')
    expect(await codes(task, side(100), [...side(200), `${side(100)[3]} Thank you.`])).toEqual(ONE)
  })

  test('shared short answers, labels and instructions', async ({ task }) => {
    const side = (seed) =>
      many(5, (i) => ({
        id: i,
        instruction: 'Say whether the following sentence is true',
        input: prose(seed + i, 9),
        answer: i === 0 ? 'None of the above is true of it' : 'Yes',
        level: 'high school',
      }))
    expect(await codes(task, side(10), side(20))).toEqual({})
    expect(await codes(task, side(10), [...side(20), side(10)[2]])).toEqual(ONE)
  })

  test('a run of one word', async ({ task }) => {
    expect(await codes(task, [within('<unk> '.repeat(20), 1)], [within('<unk> '.repeat(20), 2)])).toEqual({})
  })

  test('other sums, stock phrases, and the start of a longer word', async ({ task }) => {
    const asked = (...all) => all.map((question) => ({ question }))
    expect(
      await codes(task, asked('What is 6 + 7?', 'What is 6 - 7?', 'Is it 1.5?'), asked('What is 6 * 7?', 'Is it 15?')),
    ).toEqual({})
    expect(await codes(task, [within('I do not know what to say')], ['I do not know what to say'])).toEqual({})
    expect(
      await codes(task, [within('who wrote the song about the cartoon')], asked('who wrote the song about the car')),
    ).toEqual({})
  })
})

test('by names the columns of both sides, or of each', async ({ task }) => {
  const train = [{ id: 1, body: prose(1), title: 'Rivers' }]
  const heldOut = [{ id: 1, ask: 'rivers', title: 'Hills' }]
  expect(await codes(task, train, heldOut, { by: 'title' })).toEqual({})
  expect(await codes(task, train, heldOut, { by: 'id' })).toEqual(ONE)
  expect(await codes(task, train, heldOut, { by: { subject: 'title', other: (row) => row.ask } })).toEqual(ONE)
  expect(await codes(task, ['Hills'], heldOut, { by: 'title' })).toEqual(ONE)
})

test("counts, groups and tolerate are about the subject's rows", async ({ task }) => {
  const train = many(10, (i) => ({ text: prose(Math.max(i, 2)), source: i < 4 ? 'web' : 'books' }))
  for (const heldOut of [[prose(2), prose(2)], many(50, (i) => prose(i < 5 ? 2 : 100 + i))]) {
    await expect(train).toBeDisjointFrom(heldOut, { tolerate: { contamination: 0.3 } })
    await expect(train).not.toBeDisjointFrom(heldOut, { tolerate: { contamination: 0.29 }, groupBy: 'source' })
    expect(errorCodesOf(task)).toEqual(['contamination'])
    expect(lastReport(task)).toMatchObject({
      checked: 10,
      groups: { groups: [{ figures: { rows: 6 } }, { name: 'web', figures: { rows: 4, contamination: 3 } }] },
    })
  }
})

test('each side is read once, and is closed when the other fails', async ({ task }) => {
  await expect([prose(1)].values()).not.toBeDisjointFrom([prose(2), prose(1)].values())
  expect(errorCodesOf(task)).toEqual(['contamination'])
  let closed = false
  function* endless() {
    try {
      for (;;) yield { text: prose(1) }
    } finally {
      closed = true
    }
  }
  expect(await failure(expect([{ a: 'x' }]).toBeDisjointFrom(endless, { by: 'text' }))).toContain('no column "text"')
  expect(closed).toBe(true)
})

test.for([
  [[], ['a b'], {}, 'nothing to check'],
  [['a b'], [], {}, 'nothing to check'],
  [['a b'], [{ n: 1 }], {}, 'nothing to compare'],
  [['a b'], 'test.jsonl', {}, 'expected rows'],
  [['a b'], ['c d'], { by: 'q' }, 'both sides are text'],
  [['a b'], [{ q: 'x' }], { by: { others: 'q' } }, 'unknown option "others"'],
  [['a b'], [{ q: 'x' }], { by: { subject: 'q' } }, 'by names a column'],
])('%j against %j with %j throws', async ([rows, other, options, message]) => {
  expect(await failure(expect(rows).not.toBeDisjointFrom(other as never, options as never))).toContain(message)
})

test('redact leaves no text', async () => {
  expect(await failure(expect([within(SYSTEM)]).toBeDisjointFrom([SYSTEM], { redact: true }))).not.toContain('careful')
})

test.skipIf(!has.shared).for([
  ['NQ', 'qa/nq-open-dev.jsonl', 'text/en'],
  ['KMMLU', 'mcq/kmmlu/Criminal-Law-test.csv', 'text/ko'],
])('of 200 %s questions planted in real text, 98% are found', async ([name, file, folder], { task }) => {
  const random = seededRandom(4)
  const heldOut = dataset<{ question: string }>(`${DATA}/${file}`)
  const questions = await collect(heldOut.sample(200, { seed: 4 }))
  const rows = (await collect(corpus(`${DATA}/${folder}`))).map((text) => ({ text, kind: 'real' }))
  const hosts = rows.filter(({ text }) => text.length > 100)
  const change = (word) => {
    const [roll, bare] = [random(), word.replace(/\p{P}/gu, '')]
    return roll < 0.2 ? word.toUpperCase() : roll < 0.5 ? bare : roll < 0.6 ? `${word},` : word
  }
  const gaps = name === 'KMMLU' ? [' ', ' ', '', '  '] : [' ', ' ', '\n', '  ']
  for (const { question } of questions) {
    const [host] = hosts.splice(Math.floor(random() * hosts.length), 1)
    const planted = question.split(' ').reduce((all, word) => all + gaps[Math.floor(random() * 4)] + change(word), '')
    const at = host!.text.indexOf(' ', 50)
    Object.assign(host!, { text: `${host!.text.slice(0, at)} ${planted}? ${host!.text.slice(at)}`, kind: 'planted' })
  }
  await expect(corpus(rows)).not.toBeDisjointFrom(heldOut, { groupBy: 'kind' })
  expect(errorCodesOf(task)).toEqual(['contamination'])
  const [real, planted] = lastReport(task).groups.groups.map(({ figures }) => figures)
  console.log(name, { real, planted })
  expect(planted.rows).toBe(200)
  expect(planted.contamination).toBeGreaterThanOrEqual(196)
  expect(real.contamination).toBeUndefined()
})

test('a passage that passes for a template, but is rare on the larger side, is pointed out', async ({ task }) => {
  const passage = 'The third bridge was built of stone after the second one burned down in the dry summer of that year.'
  const asked = ['Of what?', 'When was it?', 'Which one burned?', 'And why?'].map(
    (question) => `${passage} ${question}`,
  )
  const train = [
    ...Array.from({ length: 50 }, (_, n) => `Document number ${n} is about something else`),
    `They say: ${passage} So it goes.`,
  ]
  await expect(train).toBeDisjointFrom(asked)
  expect(lastReport(task).findings).toMatchObject([{ code: 'template-overlap', cases: [{ location: { row: 50 } }] }])
})

test('a short row is the same under other names and in another order, and is shown in its own', async ({ task }) => {
  await expect([{ question: 'Why?', answer: 'So.' }]).not.toBeDisjointFrom([{ response: 'So.', prompt: 'Why?' }])
  expect(errorCodesOf(task)).toEqual(['contamination'])
  expect(lastReport(task).findings[0].cases[0].evidence).toEqual({ this: '"Why?\\nSo."', other: '"So.\\nWhy?"' })
})

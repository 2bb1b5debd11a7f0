import { expect, test } from 'vitest'
import { dataset, questions } from 'vitest-llm-data'
import { DATA, failure, fileWith, has, lastReport } from '../support/index.ts'

const hub = (context, start, text = 'Oban') => ({
  question: 'Where?',
  context,
  answers: { text: [text], answer_start: [start] },
})

// In Python, "😀😀 é Oban".index("Oban") is 5. Before it are 7 UTF-16 units and 12 bytes.
test.for([
  ['😀😀 é Oban', 7, 'in UTF-16 units', 5],
  ['😀😀 é Oban', 12, 'in bytes', 5],
  ['😀😀 é Oban', 4, 'off by one', 5],
  ['To Oban', 4, 'off by one', 3],
  ['a\r\nb\r\nOban', 4, 'other line ends', 6],
  ['a\nb\nOban', 6, 'other line ends', 4],
  ['e\u0301e\u0301 Oban', 3, 'another Unicode form', 5],
  ['  \nTo Oban', 3, 'the stripped context', 6],
  ['To Oban', 6, 'a little past', 3],
  ['To Oban', 900, 'elsewhere', 3],
  ['To Mull', 3, 'nowhere', undefined],
] as const)('%j at %i is %s', async ([context, start, cause, at], { task }) => {
  await expect(questions([hub(context, start)])).not.toHaveAnswersAtOffsets()
  const [{ code, summary, cases }] = lastReport(task).findings
  expect([code, summary]).toEqual(['answer-offset', expect.stringContaining(cause)])
  expect(cases[0].note).toBe(`answer 0 has the offset ${start}${at === undefined ? '' : `, and stands at ${at}`}`)
  if (at !== undefined) await expect(questions([hub(context, at)])).toHaveAnswersAtOffsets()
})

const listed = (start) => [
  { text: 'To', answer_start: 0 },
  { text: 'Oban', answer_start: start },
]
test.for<[string, (start: number) => AsyncIterable<object> | object[]]>([
  ['stored rows', (start) => [hub('To Oban', start)]],
  ['a second answer', (start) => questions([{ question: 'Where?', context: 'To Oban', answers: listed(start) }])],
  [
    "SQuAD's file",
    (start) =>
      questions(
        fileWith('a.json', {
          data: [{ paragraphs: [{ context: 'To Oban', qas: [{ question: 'Where?', answers: listed(start) }] }] }],
        }),
      ),
  ],
  ['mapped questions', (start) => questions([hub('To Oban', start)]).map((each) => ({ ...each, task: 'nq' }))],
  [
    'named columns',
    (start) =>
      questions([{ q: 'Where?', c: 'To Oban', a: hub('', start).answers }], {
        question: 'q',
        context: 'c',
        answer: 'a.text.0',
      }),
  ],
  [
    'a table',
    (start) => questions(fileWith('a.csv', `question,context,answer,answer_start\nWhere?,To Oban,Oban,${start}\n`)),
  ],
  [
    'a cell of a table',
    (start) =>
      questions(
        fileWith(
          'a.csv',
          `question,context,answers\nWhere?,To Oban,"{'text': ['Oban'], 'answer_start': [${start}]}"\n`,
        ),
      ),
  ],
  [
    "pandas' cell of arrays",
    (start) =>
      questions(
        fileWith(
          'a.csv',
          `question,context,answers\nWhere?,To Oban,"{'text': array(['Oban'], dtype=object), 'answer_start': array([${start}], dtype=int32)}"\n`,
        ),
      ),
  ],
])('%s', async ([, make], { task }) => {
  await expect(make(3)).toHaveAnswersAtOffsets()
  await expect(make(2)).not.toHaveAnswersAtOffsets()
  expect(lastReport(task).findings).toMatchObject([{ code: 'answer-offset', count: 1 }])
})

test('-1 and unanswerable questions are sound, and lists of two lengths are not', async ({ task }) => {
  const unanswerable = { question: 'Why?', context: 'To Oban', answers: { text: [], answer_start: [] } }
  await expect(
    questions([hub('To Oban', 3), hub('To Oban', -1, 'yes'), unanswerable, unanswerable]),
  ).toHaveAnswersAtOffsets()
  expect(lastReport(task).findings).toEqual([])
  for (const answer_start of [[3, 0], [2.5], [-4]])
    await expect([{ ...unanswerable, answers: { text: ['Oban'], answer_start } }]).not.toHaveAnswersAtOffsets()
})

test.for([{ answer_start: [] }, { answer_start: [null] }, {}])(
  'an answer with %j has lost its offset, if other rows of its file have one',
  async (offset, { task }) => {
    const lineOf = (row) => `${JSON.stringify(row)}\n`
    const [sound, bare] = [hub('To Oban', 3), { ...hub('To Oban', 3), answers: { text: ['Oban'], ...offset } }].map(
      lineOf,
    )
    await expect(questions(fileWith('a.jsonl', bare + sound))).not.toHaveAnswersAtOffsets()
    expect(lastReport(task).findings).toMatchObject([
      { code: 'answer-offset', count: 1, cases: [{ location: { line: 1 } }] },
    ])
    await expect(questions([fileWith('a.jsonl', sound), fileWith('b.jsonl', bare)])).toHaveAnswersAtOffsets()
  },
)

test('without offsets there is no verdict', async () => {
  const rows = questions([{ question: 'Where?', context: 'To Oban', answers: ['Oban'] }])
  expect(await failure(expect(rows).not.toHaveAnswersAtOffsets())).toContain('no offset to check')
})

test.skipIf(!has.shared)("XQuAD's answers stand at their offsets", async ({ task }) => {
  for (const data of [questions(`${DATA}/qa/xquad.en.json`), dataset(`${DATA}/qa/xquad-en-rows.jsonl.gz`)]) {
    await expect(data).toHaveAnswersAtOffsets()
    expect(lastReport(task).metrics.answers).toBe(1190)
  }
})

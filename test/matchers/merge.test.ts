// A check with `merge` folds each file by itself. However the rows are divided, it must find the same.
import { expect, test } from 'vitest'
import { batches, chatTemplate, conversations, dataset, loadTokenizer, tokenize } from 'vitest-llm-data'
import { z } from 'zod'
import { codesOf, folderWith, jsonLines, lastReport, SAMPLE } from '../support/index.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { chatTemplate: `${SAMPLE}/chat/template.jinja` })
const each = (make) => Array.from({ length: 12 }, (_, i) => make(i))
const said = (role, content) => ({ role, content })

const table = each((i) => ({ question: `Q ${i}`, ...(i % 5 > 0 && { answer: i === 7 ? 7 : i === 3 ? 'A\0' : 'A' }) }))
const chats = each((i) => ({
  messages: [
    said('user', `Q ${i}`),
    ...(i % 4 === 0 ? [said('user', 'Well?')] : []),
    said('assistant', 'Yes. '.repeat(i * 3 + 1)),
  ],
}))
const rowsOfIds = each((i) => ({
  input_ids: [5, 6, 7, 100 + i],
  labels: i % 3 ? [5, 6, 7, 100 + i] : [6, 7, 100 + i, -100],
}))
const examples = (source) => tokenize(conversations(source), { tokenizer, format: chatTemplate({ maxLength: 64 }) })
const untrained = (example) => ({ ...example, lossMask: example.lossMask.map(() => 0) })
const schema = z.object({ answer: z.string() })

test.for([
  [
    'schema',
    table,
    (source) => expect(dataset(source)).not.toMatchRowSchema(schema),
    { schema: 4, 'mixed-column-types': 1 },
  ],
  [
    'text',
    table,
    (source) => expect(dataset(source)).not.toHaveCleanText(),
    { 'mixed-column-types': 1, 'empty-text': 3, 'nul-character': 1 },
  ],
  ['turns', chats, (source) => expect(conversations(source)).not.toBeWellFormedConversations(), { 'role-order': 3 }],
  [
    'template',
    chats,
    (source) => expect(tokenizer).not.toHaveSoundChatTemplate({ on: conversations(source), stopTokens: [9] }),
    { 'wrong-stop-token': 12 },
  ],
  [
    'mask',
    chats,
    (source) => expect(examples(source).map(untrained)).not.toHaveSoundLossMask(),
    { 'no-trained-tokens': 12 },
  ],
  ['truncation', chats, (source) => expect(examples(source)).not.toSurviveTruncation(), undefined],
  ['shift', rowsOfIds, (source) => expect(batches(source)).not.toHaveShiftConsistency(), { 'labels-shifted-twice': 4 }],
  [
    'range',
    rowsOfIds,
    (source) => expect(batches(source)).not.toHaveTokenIdsInRange({ vocabularySize: 105 }),
    { 'id-out-of-range': 7 },
  ],
])('%s', async ([, rows, check, codes], { task }) => {
  const results = []
  for (const size of [12, 4, 2]) {
    const parts = Array.from({ length: 12 / size }, (_, i) => [
      `${i}.jsonl`,
      jsonLines(rows.slice(i * size, (i + 1) * size)),
    ])
    await check(folderWith(Object.fromEntries(parts)))
    const { measured, metrics, notes, findings } = lastReport(task)
    const rowOf = ({ file, line }) => Number(/(\d)\.jsonl$/.exec(file)![1]) * size + line
    results.push([
      measured,
      metrics,
      notes,
      findings.map(({ summary, cases }) => [summary, cases.map(({ location }) => rowOf(location))]),
    ])
    expect(codesOf(task)).toEqual(codes ?? { 'truncated-ending': expect.any(Number) })
  }
  expect(results.slice(1)).toEqual([results[0], results[0]])
})

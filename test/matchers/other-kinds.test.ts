// Rows that look like chats, and are not to be imitated.
import { expect, test } from 'vitest'
import { conversations } from 'vitest-llm-data'
import { codesOf, failure, folderWith, has, jsonLines, lastReport, SHARED } from '../support/index.ts'

const asked = { role: 'user', content: 'When does the ferry leave?' }
const ANSWERS = ['At nine.', 'Ask someone else.', 'At ten past six.', 'Ferries float.']
const labelled = (labels, answers = ANSWERS, column = 'label') =>
  labels.map((label, i) => ({ messages: [asked, { role: 'assistant', content: answers[i] }], [column]: label }))

test.for<[string, object[]]>([
  ['booleans', labelled([true, false, true, false])],
  ['words', labelled(['True', 'False', 'true', 'false'])],
  ['digits', labelled([1, 0, 1, 0])],
  ['digits as text', labelled(['1', '0', '1.0', '0.0'])],
  ['kto_tag', labelled([false, false], ['No.', 'No.'], 'kto_tag')],
  ['a completion', ANSWERS.map((completion, i) => ({ prompt: 'When?', completion, label: i % 2 === 0 }))],
])('a verdict as %s is an error', async ([, rows], { task }) => {
  expect(await failure(expect(rows).toBeWellFormedConversations())).toContain('describePreferenceData')
  expect(codesOf(task)).toEqual({ 'undesirable-answer': 2 })
  expect(lastReport(task).metrics.faultyConversations).toBe(2)
})

test.for<[string, object[]]>([
  ['only desirable answers', labelled([true, true])],
  ['a category', labelled(['travel', 'chat'])],
  ['three classes', labelled([0, 1, 0, 2])],
  ['one class', labelled([0, 0])],
  ['two classes that the answers name', labelled([0, 1, 0, 1], ['ham', 'spam', 'ham', 'spam'])],
  ['the truth of a yes or no', labelled([false, true], ['No, it is Sunday.', 'It runs daily, so yes.'])],
])('a label that is %s is none', async ([, rows], { task }) => {
  await expect(rows).toBeWellFormedConversations({ strict: true })
  expect(lastReport(task).metrics.faultyConversations).toBe(0)
})

test('the labels of all files are judged together', async ({ task }) => {
  const files = { 'a.jsonl': jsonLines(labelled([0, 0])), 'b.jsonl': jsonLines(labelled([1, 1])) }
  await expect(conversations(folderWith(files))).not.toBeWellFormedConversations()
  expect(codesOf(task)).toEqual({ 'undesirable-answer': 2 })
  await expect(
    conversations(folderWith({ ...files, 'c.jsonl': jsonLines(labelled([2])) })),
  ).toBeWellFormedConversations()
})

test.runIf(has.shared)("Argilla's KTO mix", async ({ task }) => {
  await expect(conversations(`${SHARED}/data/shapes/kto.jsonl`)).not.toBeWellFormedConversations()
  // grep -c '"label": *false'
  expect(codesOf(task)).toEqual({ 'undesirable-answer': 22 })
})

test('a prompt with a ground truth is sent to describePromptSet', async () => {
  const said = (row) => failure(expect([row]).toBeWellFormedConversations())
  expect(await said({ messages: [asked], ground_truth: '9' })).toContain('describePromptSet')
  expect(await said({ prompt: [asked], reward_model: { ground_truth: '9' } })).toContain('describePromptSet')
  expect(await said({ messages: [asked] })).not.toContain('describePromptSet')
})

test('a class is no fault of its group', async ({ task }) => {
  await expect(labelled([0, 1, 2])).toBeWellFormedConversations({ groupBy: 'label' })
  expect(lastReport(task).groups.groups.filter(({ figures }) => figures['undesirable-answer'])).toEqual([])
})

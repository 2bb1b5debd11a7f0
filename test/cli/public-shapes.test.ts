// Rows in the shapes of well-known sets, each with the verdict that `check` must give it with no flag.
import { expect, test } from 'vitest'
import { folderWith, jsonLines } from '../support/index.ts'
import { cli, errorCodes } from './support.ts'

const [user, assistant] = ['user', 'assistant'].map((role) => (content) => ({ role, content }))
const QUESTION = 'When does the ferry leave?'
const gemini = (results) => ({
  contents: [
    { role: 'user', parts: [{ text: 'High water?' }] },
    { role: 'model', parts: ['Oban', 'Mull'].map((port) => ({ functionCall: { name: 'tide', args: { port } } })) },
    { role: 'user', parts: results.map((at) => ({ functionResponse: { name: 'tide', response: { at } } })) },
    { role: 'model', parts: [{ text: 'At nine.' }] },
  ],
})
const seen = (image, [chosen, rejected]) => ({ images: [image], prompt: '<image>Is there a dog?', chosen, rejected })
const called = (content) => ({
  messages: [user(QUESTION), assistant(content), { role: 'tool', content: '9' }, assistant('At nine.')],
})
const withPattern = (pattern, port) => ({
  tools: [{ name: 'tide', parameters: { type: 'object', properties: { port: { type: 'string', pattern } } } }],
  messages: [user(QUESTION), { role: 'assistant', tool_calls: [{ function: { name: 'tide', arguments: { port } } }] }],
})
const SLOW = `^${String.raw`\w*\s*`.repeat(8)}$`

test.for<[string, object[], string[]]>([
  ['problems with their answers', [{ problem: 'Add 2 and 3.', answer: '5' }], []],
  [
    'one problem with two answers',
    ['5', '6'].map((answer) => ({ problem: 'Add 2 and 3.', answer })),
    ['conflicting-answers'],
  ],
  [
    'one problem with two generations',
    ['It is 5.', 'So we get 5, surely.'].map((generation) => ({ problem: 'Add 2 and 3.', answer: '5', generation })),
    [],
  ],
  [
    'tests that are empty JSON text',
    [{ prompt: [user('Add them.')], ground_truth: '{"inputs": [], "outputs": []}' }],
    ['empty-text'],
  ],
  [
    "SimCSE's columns",
    [{ sent0: 'A dog runs.', sent1: 'It moves.', hard_neg: 'it moves.' }],
    ['positive-among-negatives'],
  ],
  [
    'one question of two pictures',
    [
      seen('a.png', ['Yes.', 'No.']),
      seen('b.png', ['No.', 'Yes.']),
      seen('c.png', ['No.', 'Yes.']),
      seen('d.png', ['No.', 'Yes.']),
    ],
    [],
  ],
  [
    'sides that repeat the question without its system message',
    [
      {
        prompt: [{ role: 'system', content: 'Be brief.' }, user(QUESTION)],
        chosen: [user(QUESTION), assistant('At nine.')],
        rejected: [user(QUESTION), assistant('No.')],
      },
    ],
    ['prompt-duplicated'],
  ],
  [
    'labels as words',
    ['desirable', 'undesirable'].map((label, i) => ({ messages: [user(QUESTION), assistant(`At ${i}.`)], label })),
    ['invalid-label'],
  ],
  ['a result after an inline call', [called('<tool_call>{"name": "ferry"}</tool_call>')], []],
  ['a result after prose', [called('I will look.')], ['orphan-tool-result']],
  ['a result for each call', [gemini([9, 10])], []],
  ['one result for two calls', [gemini([9])], ['role-order']],
  ['a value that fits its pattern', [withPattern(SLOW, 'Oban')], []],
  ['a pattern that would take for ever', [withPattern(SLOW, `${'a'.repeat(300)}!`)], ['invalid-tool-call']],
])('%s', async ([, rows, codes]) => {
  const pictures = Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [`${name}.png`, name]))
  const { status, output } = await cli(
    folderWith({ 'rows.jsonl': jsonLines(rows), ...pictures }),
    'check',
    'rows.jsonl',
  )
  expect([status, errorCodes(output)], output).toEqual([Math.min(1, codes.length), codes])
})

import { describe, expect, test } from 'vitest'
import { conversations } from 'vitest-llm-data'
import { cli, errorCodes } from '../cli/support.ts'
import {
  collect,
  errorCodesOf,
  failure,
  folderWith,
  has,
  jsonLines,
  lastReport,
  python,
  SHARED,
} from '../support/index.ts'
import { EXCHANGE, PROVIDERS, TIDE } from '../support/providers.ts'

const read = async (row) => (await collect(conversations([row])))[0]!
const user = (content) => ({ role: 'user', content })
const assistant = (content) => ({ role: 'assistant', content })
const FORMS = Object.keys(PROVIDERS)
/** Their arguments and results have different keys, which a table fills with nulls. */
const TWO = [
  EXCHANGE,
  { ...EXCHANGE, question: 'And at Leith?', given: { port: 'Leith', days: 2 }, result: '{"height":4}' },
]

test.for(FORMS)('%s is read into the chat form', async (form, { task }) => {
  const row = PROVIDERS[form]!(EXCHANGE)
  const { messages, tools } = await read(row)
  const given = form === 'Responses' ? '{"port":"Oban"}' : { port: 'Oban' }
  expect(tools).toEqual([TIDE])
  expect(messages).toMatchObject([
    { role: 'system', content: 'Be brief.' },
    user('High water at Oban?'),
    {
      ...assistant(''),
      reasoning_content: 'The tide table will say.',
      tool_calls: [{ type: 'function', function: { name: 'tide', arguments: given } }],
    },
    { role: 'tool', content: '{"time":"09:10"}' },
    assistant('At ten past nine.'),
  ])
  await expect([row]).toBeWellFormedConversations({ strict: true })
  expect(lastReport(task).notes.join()).toContain('must convert them too')
  expect((await read({ messages, tools })).messages).toEqual(messages)
})

test.runIf(has.python)('Parquet and CSV give what JSON gives', async () => {
  const folder = folderWith()
  const sets = FORMS.map((form) => TWO.map(PROVIDERS[form]!))
  await python(
    `import csv, pyarrow as pa, pyarrow.parquet as pq
for i, rows in enumerate(data['sets']):
    pq.write_table(pa.Table.from_pylist(rows), f"{data['folder']}/{i}.parquet")
    with open(f"{data['folder']}/{i}.csv", 'w', newline='') as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
result = None`,
    { folder, sets },
  )
  const said = async (source) => (await collect(conversations(source))).map(({ messages, tools }) => [messages, tools])
  for (const [i, rows] of sets.entries())
    for (const type of ['parquet', 'csv']) expect(await said(`${folder}/${i}.${type}`)).toEqual(await said(rows))
})

test.for(FORMS)('check takes %s for chat data, and finds its repeats and its leaks', async (form) => {
  const rows = TWO.map(PROVIDERS[form]!)
  const folder = folderWith({ 'a.jsonl': jsonLines(rows), 'b.jsonl': jsonLines([...rows, rows[0]]) })
  expect(await cli(folder, 'check', 'a.jsonl')).toEqual({ status: 0, output: expect.stringContaining('Chat data') })
  const { output } = await cli(folder, 'check', 'b.jsonl', '--held-out', 'a.jsonl')
  expect(errorCodes(output)).toEqual(['contamination', 'duplicate'])
})

test.for<[string, object, unknown]>([
  ['Anthropic', { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AA==' } }, 'image'],
  ['Bedrock', { image: { format: 'png', source: { bytes: 'AA==' } } }, 'image'],
  ['Gemini', { inline_data: { mime_type: 'image/png', data: 'AA==' } }, 'image'],
  ['Responses', { type: 'input_image', image_url: 'data:image/png;base64,AA==' }, 'image'],
  ['LLaMA-Factory', { type: 'image_url', value: 'data:image/png;base64,AA==' }, 'image'],
])("%s's picture stays a part", async ([, block]) => {
  const { messages } = await read({ messages: [user([block, { type: 'text', text: 'Which bird?' }])] })
  expect(messages[0]!.content).toEqual([
    { type: 'image', image: 'data:image/png;base64,AA==' },
    { type: 'text', text: 'Which bird?' },
  ])
})

test('a block or an item that is not known is kept', async () => {
  const code = { executableCode: { code: 'print(1)' } }
  const gemini = await read({ contents: [{ parts: { text: 'Run it.' } }, { role: 'model', parts: [code] }] })
  expect(gemini.messages).toEqual([user('Run it.'), assistant([{ type: 'executableCode', ...code }])])
  const search = { type: 'web_search_call', status: 'completed' }
  const { messages } = await read({ input: 'News?', output: [search, assistant('None.')] })
  expect(messages).toEqual([user('News?'), assistant([search, { type: 'text', text: 'None.' }])])
})

test('instructions and a system message both count', async () => {
  const input = [{ role: 'system', content: 'Use metres.' }, user('Depth?'), assistant('4.')]
  expect((await read({ instructions: 'Be brief.', input })).messages[0]!.content).toBe('Be brief.\n\nUse metres.')
})

test("OpenAI's own parts, Mistral's thinking and a bare tool stay as a trainer gets them", async () => {
  const row = {
    tools: [{ type: 'function', ...TIDE.function }],
    messages: [user([{ type: 'text', text: 'Hi' }]), assistant([{ type: 'thinking', thinking: 'A greeting.' }])],
  }
  expect(await read(row)).toEqual(row)
})

test.for([
  { id: 1, contents: 'A document.' },
  { input: [user('2 + 2?')], ideal: '4' },
])('%j is no conversation', async (row) =>
  expect(await failure(read(row))).toContain('not a conversation of any shape'),
)

const use = (id) => ({ type: 'tool_use', id, name: 'tide', input: {} })
const got = (id) => ({ type: 'tool_result', tool_use_id: id, content: '09:10' })
const typed = (type, value) => [{ type, value }]

test.for<[string, string, object]>([
  [
    'orphan-tool-result',
    'another id',
    { messages: [user('?'), assistant([use('a')]), user([got('b')]), assistant('.')] },
  ],
  [
    'role-order',
    'one of two calls has no result',
    { messages: [user('?'), assistant([use('a'), use('b')]), user([got('a')]), assistant('.')] },
  ],
  [
    'orphan-tool-result',
    "Gemini's result names another tool",
    {
      contents: [
        { role: 'user', parts: [{ text: '?' }] },
        { role: 'model', parts: [{ functionCall: { name: 'tide' } }] },
        { role: 'user', parts: [{ functionResponse: { name: 'wind', response: {} } }] },
        { role: 'model', parts: [{ text: '.' }] },
      ],
    },
  ],
  [
    'role-order',
    "an item's output is lost",
    { input: [user('?'), { type: 'function_call', call_id: 'a', name: 'tide', arguments: '{}' }, assistant('.')] },
  ],
  ['invalid-tool-call', 'a value is cut off', { messages: [user('?'), assistant(typed('tool_call', '{"name": "ti'))] }],
  ['empty-message', 'reasoning and no answer', { messages: [user('?'), assistant(typed('reasoning', 'Hm.'))] }],
  [
    'empty-message',
    'a part without text',
    { contents: [{ parts: [{ text: '?' }] }, { role: 'model', parts: [{ text: null, thought: false }] }] },
  ],
  [
    'no-assistant-turn',
    'a loss weight of 0',
    { messages: [user('?'), { ...assistant(typed('text', '.')), loss_weight: 0 }] },
  ],
])('%s: %s', async ([code, , row], { task }) => {
  await expect([row]).not.toBeWellFormedConversations()
  expect(errorCodesOf(task)).toEqual([code])
})

describe.runIf(has.shared)('real files', () => {
  test.for(['typed-parts', 'bedrock'])('%s is sound', async (name) => {
    await expect(conversations(`${SHARED}/data/shapes/${name}.jsonl`)).toBeWellFormedConversations({ strict: true })
  })
})

import { describe, expect, test } from 'vitest'
import { conversations, dataset } from 'vitest-llm-data'
import { codesOf, collect, failure, fileWith, SHARED, vectors } from '../support/index.ts'

const user = (content) => ({ role: 'user', content })
const assistant = (content) => ({ role: 'assistant', content })
const system = (content) => ({ role: 'system', content })
const read = (source, options = {}) => collect(conversations(source, options))
const texts = async (source, options = {}) =>
  (await read(source, options)).map(({ messages }) => messages.map(({ content }) => content as string).join(' '))

const weather = { name: 'weather', parameters: { properties: { city: { type: 'string' } } } }
const call = { name: 'weather', arguments: { city: 'Oslo' } }
const wrapped = (inner) => [{ type: 'function', function: inner }]

describe('shapes', () => {
  test('OpenAI keeps weights, unknown keys and other columns', async () => {
    const messages = [user('Hi'), { ...assistant('Yes'), weight: 0, mood: 'calm' }]
    const tools = wrapped(weather)
    const row = { id: 1, messages, tools: JSON.stringify(tools), chat_template_kwargs: { think: false } }
    expect(await read([row])).toStrictEqual([{ id: 1, messages, tools, variables: { think: false } }])
  })

  test('legacy function calls become tool calls', async () => {
    const messages = [
      { role: 'assistant', content: null, function_call: call, name: null },
      { role: 'function', name: 'weather', content: 'dry' },
    ]
    expect(await read([{ messages, functions: [weather] }])).toStrictEqual([
      {
        tools: wrapped(weather),
        messages: [
          { role: 'assistant', content: null, tool_calls: wrapped(call) },
          { role: 'tool', name: 'weather', content: 'dry' },
        ],
      },
    ])
  })

  test("ShareGPT, with LLaMA-Factory's roles and columns", async () => {
    const turns = { human: 'Rain?', function_call: JSON.stringify(call), observation: 'dry', gpt: 'No.' }
    const list = Object.entries(turns).map(([from, value]) => ({ from, value }))
    expect(await read([{ conversations: list, system: 'Help.', tools: JSON.stringify([weather]) }])).toEqual([
      {
        tools: wrapped(weather),
        messages: [
          system('Help.'),
          user('Rain?'),
          { ...assistant(''), tool_calls: wrapped(call) },
          { role: 'tool', content: 'dry' },
          assistant('No.'),
        ],
      },
    ])
  })

  test('Alpaca, with system and history', async () => {
    const rows = [
      { instruction: 'Add.', input: '1 1', output: 2, system: 'S', history: [['a', 'b']] },
      { instruction: 'Hi', input: '', output: 'Yes' },
    ]
    expect(await read(rows)).toEqual([
      { messages: [system('S'), user('a'), assistant('b'), user('Add.\n\n1 1'), assistant('2')] },
      { messages: [user('Hi'), assistant('Yes')] },
    ])
  })

  test('prompt and completion, as strings or as messages', async () => {
    const rows = [
      { prompt: 'a', completion: 'b' },
      { prompt: [system('S'), user('a')], completion: [assistant('b')] },
    ]
    expect(await read(rows)).toEqual([
      { messages: [user('a'), assistant('b')], promptMessages: 1 },
      { messages: [system('S'), user('a'), assistant('b')], promptMessages: 2 },
    ])
  })

  test('messages in a string, as JSON or as a Python literal', async () => {
    const rows = [{ turns: JSON.stringify([user('a')]) }, { turns: "[{'role': 'user', 'content': 'a', 'name': None}]" }]
    expect(await read(rows, { messages: 'turns' })).toEqual([{ messages: [user('a')] }, { messages: [user('a')] }])
  })

  test('a tree gives its paths', async () => {
    const node = (text, role, ...replies) => ({ text, role, replies })
    const later = node('c', 'prompter', node('d', 'assistant'))
    const rows = [{ prompt: node('a', 'prompter', node('b', 'assistant', later), node('e', 'assistant')) }]
    expect(await texts(rows)).toEqual(['a b c d', 'a e'])
    expect(await texts(rows, { chains: 'every-round' })).toEqual(['a b', 'a b c d', 'a e'])
  })

  test('flat OASST messages are linked, also where the root has no parent column', async () => {
    const rows = [
      { message_id: 'x', role: 'prompter', text: 'a' },
      { message_id: 'y', parent_id: 'x', role: 'assistant', text: 'b' },
    ]
    expect((await read(rows)).map(({ messages }) => messages)).toEqual([[user('a'), assistant('b')]])
  })
})

describe('chains', () => {
  const round = (id, parent_id, prompt, more = {}) => ({ id, parent_id, prompt, answer: prompt.toUpperCase(), ...more })

  test('ids compare by value, a child may come first, and only the first system text counts', async () => {
    const rows = [round('8', '7.0', 'c', { system: 'no' }), round(7, 0, 'b'), round('0', null, 'a', { system: 'S' })]
    expect(await texts(rows)).toEqual(['S a A b B c C'])
  })

  test('ids past 2^53 and with leading zeros stay apart', async ({ task }) => {
    const ids = [2n ** 53n, 2n ** 53n + 1n, '007', 7]
    await expect(conversations(ids.map((id) => round(id, '', 'a')))).toBeWellFormedConversations()
    expect(codesOf(task)).toEqual({})
  })

  test('cycles and repeated ids are not followed', async () => {
    const rows = [round(1, 2, 'a'), round(2, 1, 'b'), round(3, '', 'c'), round(3, '', 'd'), round(4, 3, 'e')]
    expect(await texts(rows)).toEqual(['a A', 'b B', 'c C', 'd D', 'e E'])
  })

  test('a long chain does not overflow the stack', async () => {
    const rows = Array.from({ length: 15_000 }, (_, i) => round(i, i === 0 ? '' : i - 1, 'a'))
    expect((await read(rows)).map(({ messages }) => messages.length)).toEqual([30_000])
  })

  test('a parent column that starts late has to be named', async () => {
    const rows = [{ id: 1, prompt: 'a', answer: 'A' }, round(2, 1, 'b')]
    expect(await failure(read(rows))).toContain("{ parentId: 'parent_id' }")
    expect(await texts(rows, { parentId: 'parent_id' })).toEqual(['a A b B'])
  })

  test('a skipped row past a take is not reported', async ({ task }) => {
    const rows = ['A', ''].map((answer) => ({ prompt: 'a', answer }))
    await expect(conversations(rows).take(1)).toBeWellFormedConversations()
    expect(codesOf(task)).toEqual({})
  })

  test.for(vectors('chains'))('$chains matches the reference', async ({ file, chains, rowIndexes }) => {
    const path = `${SHARED}/data/${file}`
    const rows = await collect(dataset(path))
    const expected = rowIndexes.map((indexes) =>
      indexes.flatMap((i) => [user(rows[i]!.instruction), assistant(rows[i]!.output)]),
    )
    const named = { system: 'system', prompt: 'instruction', answer: 'output', id: 'id', parentId: 'parent_id' }
    for (const options of [{ chains }, { chains, ...named }])
      expect((await read(path, options)).map(({ messages }) => messages)).toEqual(expected)
  })
})

test.for<[string, object, object, string]>([
  ['an unknown shape', { ask: 'a', reply: 'b' }, {}, 'Its columns: "ask", "reply"'],
  ['preference data', { prompt: 'a', chosen: 'b', rejected: 'c' }, {}, 'preferencePairs'],
  ['a cut-off list', { messages: '[{"role": "user"' }, {}, 'holds a string, not a list of messages'],
  ['a list of strings', { messages: ['a'] }, {}, 'Item 0 of the column "messages" is a string'],
  ['broken tools', { messages: [], tools: '[{' }, {}, 'not a list of tools'],
  ['a mistyped prompt', { prompt: 'a', answer: 'b' }, { prompt: 'promt' }, 'no column "promt"'],
  ['a mistyped answer', { prompt: 'a', answer: 'b' }, { answer: 'anser' }, 'no column "anser"'],
  ['a mistyped parent', { id: 1, prompt: 'a', answer: 'b' }, { parentId: 'up' }, 'no column "up"'],
])('%s is a located error', async ([, row, options, words]) => {
  const message = await failure(read(fileWith('a.jsonl', `\n${JSON.stringify(row)}\n`), options))
  expect(message).toMatch(/^<tmp>\/a\.jsonl:2/)
  expect(message).toContain(words)
})

test('options that contradict each other throw', () => {
  expect(() => conversations([], { messages: 'a', answer: 'b' })).toThrow('cannot be used with answer')
  expect(() => conversations([], { prompt: [] })).toThrow('at least one')
})

test('the prompt of a chain ends before the whole of its last completion', async () => {
  const completion = ['assistant', 'tool', 'assistant'].map((role) => ({ role, content: 'x' }))
  const rows = [
    { id: 1, parent_id: null, system: 's', prompt: 'a', completion: 'b' },
    { id: 2, parent_id: 1, system: 's', prompt: 'c', completion },
  ]
  expect(await collect(conversations(rows, { chains: 'every-round' }))).toMatchObject([
    { promptMessages: 2 },
    { promptMessages: 4 },
  ])
})

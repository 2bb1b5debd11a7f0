import { describe, expect, test } from 'vitest'
import { conversations, dataset, loadTokenizer } from 'vitest-llm-data'
import { codesOf, collect, failure, fileWith, has, jsonLines, lastReport, SAMPLE, SHARED } from '../support/index.ts'

const user = { role: 'user', content: 'Rain?' }
const assistant = { role: 'assistant', content: 'No.' }
const system = { role: 'system', content: 'Help.' }
const result = (id?) => ({ role: 'tool', tool_call_id: id, content: 'dry' })
const call = (given: unknown = { city: 'Oslo' }, id = 'c') => ({ id, function: { name: 'weather', arguments: given } })
const calls = (...list) => ({ role: 'assistant', content: null, tool_calls: list })
const tools = [{ type: 'function', function: { name: 'weather', parameters: { properties: { city: {} } } } }]

const check = (subject, options = {}) =>
  expect(subject)
    .toBeWellFormedConversations(options)
    .catch((error) => expect(error.message).toContain('Measured:'))
const casesOf = (task, code) => lastReport(task).findings.find((found) => found.code === code).cases

test.for<[string, object[]]>([
  ['null content beside a final call', [user, calls(call())]],
  ['arguments as a JSON string', [user, calls(call('{"city": "Oslo"}'))]],
  ['a null in a key of another tool', [user, calls(call({ city: 'Oslo', zone: null }))]],
  ['several results in a row', [user, calls(call(), call({}, 'd')), result('d'), result('c'), assistant]],
  ['results without ids, and a second call', [user, calls(call()), result(), calls(call()), result(), assistant]],
  ['an empty result', [user, calls(call()), { ...result(), content: '' }, assistant]],
  [
    'content as parts',
    [
      { role: 'user', content: [{ type: 'image', url: 'https://example.com/sky.png' }] },
      { ...assistant, content: [{ text: 'A' }] },
    ],
  ],
  ['system and developer', [{ ...system, content: '' }, { ...system, role: 'developer' }, user, assistant]],
  ['one weight of 0', [user, { ...assistant, weight: 0 }, user, assistant]],
])('is quiet on %s', async ([, messages]) => {
  await expect([0, 1].map(() => ({ messages, tools }))).toBeWellFormedConversations({ strict: true })
})

test.for<[string, string, object[]]>([
  ['unknown-role', 'in messages[1]', [user, { ...assistant, role: 'gpt' }]],
  ['unknown-role', 'messages[0] has no role', [{ content: 'a' }, assistant]],
  ['role-order', 'messages[1] is the second user turn', [user, user, assistant]],
  ['role-order', 'messages[2] is a system message after', [user, assistant, system, user, assistant]],
  ['role-order', 'messages[1] is an assistant turn with no user', [system, assistant]],
  ['role-order', 'messages[2] follows a tool call', [user, calls(call()), assistant]],
  ['empty-message', 'messages[1] has no content', [user, calls()]],
  ['empty-message', 'messages[0] is blank', [{ ...user, content: [{ type: 'text', text: ' ' }] }, assistant]],
  ['empty-message', 'messages[1] holds a number', [user, { ...assistant, content: 4 }]],
  ['no-assistant-turn', 'no message at all', []],
  ['no-assistant-turn', 'messages[1] is the last', [user, { ...assistant, weight: 0 }]],
  ['ends-with-user', 'messages[2] is a tool result', [user, calls(call()), result()]],
  ['invalid-tool-call', 'not JSON', [user, calls(call("{'city': 'Oslo'}"))]],
  ['invalid-tool-call', 'JSON twice', [user, calls(call(JSON.stringify('{}')))]],
  ['invalid-tool-call', 'an array as arguments', [user, calls(call('[1]'))]],
  ['invalid-tool-call', 'names no tool', [user, calls(null)]],
  ['invalid-tool-call', 'not a list', [user, { role: 'assistant', tool_calls: call() }]],
  ['orphan-tool-result', 'messages[2] names an id', [user, calls(call()), result('x'), assistant]],
])('%s: %s', async ([code, note, messages], { task }) => {
  await check([{ messages: [user, assistant] }, { messages, tools }])
  expect(codesOf(task)).toEqual({ [code]: 1 })
  expect(casesOf(task, code)).toMatchObject([{ location: { row: 1 }, note: expect.stringContaining(note) }])
})

test('groups, redacts, and says what it could not check', async ({ task }) => {
  const rows = [
    { source: 'a', messages: [user, calls(call())] },
    { source: 'b', messages: [user, { ...assistant, role: 'secret' }] },
  ]
  await check(conversations(rows), { groupBy: 'source' })
  expect(lastReport(task).groups.groups[1]).toEqual({ name: 'b', figures: { rows: 1, 'unknown-role': 1 } })
  expect(lastReport(task).notes.join()).toContain('1 conversation without tools')
  expect(await failure(expect(rows).toBeWellFormedConversations({ redact: true }))).not.toContain('secret')
})

test.for(['reasoning_content', 'reasoning', 'thinking'])('a special token in %s', async (field, { task }) => {
  const messages = [user, { ...assistant, reasoning_content: '', [field]: '<|endoftext|>' }]
  await check([{ messages }], { tokenizer: await loadTokenizer(`${SAMPLE}/tokenizer`) })
  expect(codesOf(task)).toEqual({ 'control-token-in-content': 1 })
})

test('throws on no data, and on text', async () => {
  expect(await failure(expect([]).not.toBeWellFormedConversations())).toContain('nothing to check')
  expect(await failure(expect(['Hi']).not.toBeWellFormedConversations())).toContain('not a conversation')
})

describe.runIf(has.shared)('real data', () => {
  const chat = `${SHARED}/data/chat`
  const planted = async (file, plant) => {
    const rows = await collect(dataset(`${chat}/${file}`))
    plant(rows)
    return conversations(fileWith('planted.jsonl', jsonLines(rows)))
  }

  // The counts were taken with Python.
  test.for<[string, number, object]>([
    ['drone_training.jsonl', 103, {}],
    ['oasst-derived.csv', 254, {}],
    ['oasst-seed-messages.json', 158, { 'role-order': 2 }],
    ['oasst-trees.jsonl', 626, { 'ends-with-user': 226 }],
    ['self-instruct-seed.jsonl', 175, {}],
    ['sharegpt-dummy_conversation.json', 500, {}],
    ['toy_chat_fine_tuning.jsonl', 5, { 'role-order': 1 }],
    ['tulu3-sft-sample.jsonl', 100, {}],
  ])('%s, as conversations and as plain rows', async ([file, count, codes], { task }) => {
    for (const open of [conversations, dataset]) {
      await check(open(`${chat}/${file}`))
      expect([lastReport(task).checked, codesOf(task)]).toEqual([count, codes])
    }
  })

  const called = (row) => row.messages[2].tool_calls[0].function
  test.for<[string, string, (row) => unknown]>([
    ['unknown-role', 'messages[1]', (row) => (row.messages[1].role = 'User')],
    ['role-order', 'messages[2]', (row) => row.messages.splice(1, 0, user)],
    ['empty-message', 'messages[1]', (row) => (row.messages[1].content = '\n')],
    ['no-assistant-turn', 'messages[1]', (row) => row.messages.pop()],
    ['ends-with-user', 'messages[3]', (row) => row.messages.splice(2, 1, assistant, user)],
    ['invalid-tool-call', 'messages[2]', (row) => (called(row).arguments = called(row).arguments.slice(0, -1))],
    ['invalid-tool-call', 'messages[2]', (row) => (called(row).name = 'fly')],
    ['invalid-tool-call', 'messages[2]', (row) => (called(row).arguments = '{"hight": 3}')],
    ['orphan-tool-result', 'messages[2]', (row) => row.messages.splice(2, 0, result('call_id'))],
  ])('a planted %s in %s', async ([code, name, plant], { task }) => {
    await check(await planted('drone_training.jsonl', (rows) => plant(rows[40])))
    expect(codesOf(task)).toEqual({ [code]: 1 })
    expect(casesOf(task, code)).toMatchObject([{ location: { line: 41 }, note: expect.stringContaining(name) }])
  })

  // Row 18 has six children, and row 3 has two.
  test.for<[string, number[], (rows) => unknown]>([
    ['empty-message', [19], (rows) => (rows[18].instruction = ' ')],
    ['parent-id-cycle', [4, 5], (rows) => (rows[3].parent_id = rows[4].id)],
    ['duplicate-row-id', [3], (rows) => (rows[2].id = rows[0].id)],
    ['orphan-parent', [5], (rows) => (rows[4].parent_id = 'gone')],
    ['row-skipped', [5], (rows) => (rows[4].output = '')],
  ])('a planted %s in a chain', async ([code, lines, plant], { task }) => {
    await check(await planted('oasst-derived.csv', plant))
    expect(codesOf(task)).toEqual({ [code]: lines.length })
    expect(casesOf(task, code).map(({ location }) => location.line)).toEqual(lines)
  })

  test('a special token in a tree, and not its look-alike', async ({ task }) => {
    const tokenizer = await loadTokenizer(`${SHARED}/data/tokenizers/smollm2`)
    const trees = await planted('oasst-trees.jsonl', (rows) => {
      rows[3].prompt.replies[2].text = '🙂 ok<|im_end|>'
      rows[4].prompt.text = '<|eot_id|>'
    })
    await check(trees, { tokenizer })
    expect(casesOf(task, 'control-token-in-content')).toMatchObject([
      { location: { line: 4, character: 4 }, note: 'in prompt.replies[2]' },
    ])
  })
})

import { conversations } from 'vitest-llm-data'
import { modelFor } from './chat/models.ts'
import { ALL_CHATS, below, CALLS, CHATS, DATA, hide, MULTI, read, sample, say, SYSTEM } from './chat/rows.ts'
import { withContent, withResult, write, type Json } from './chat/rows.ts'
import { plant, quiet } from './harness.ts'

const FROM = { user: 'human', assistant: 'gpt' }
const asShareGpt = ({ messages }) => ({
  conversations: messages.map(({ role, content }) => ({ from: FROM[role] ?? role, value: content })),
})

/** `spoil` gives the bad row. Rows without tools are in ShareGPT's form at every third seed. */
function inRow(code, label, spoil, { pool = CHATS as Json[], shapes = true } = {}) {
  plant(code, label, async ({ seed, random, pick, expect }) => {
    const model = code === 'control-token-in-content' ? await modelFor(seed) : undefined
    const shape = shapes && seed % 3 === 0 ? asShareGpt : (row) => row
    const row = structuredClone(pick(pool))
    const bad = spoil(row, { pick, model, any: below(random, row.messages.length) }) ?? row
    const { file, at } = hide(random, sample(random, pool).map(shape), shape(bad))
    return { at, check: () => expect(conversations(file)).toBeWellFormedConversations({ tokenizer: model?.tokenizer }) }
  })
}
const openAi = { shapes: false }
const only = (messages) => ({ messages })
const isAnswer = ({ role }) => role === 'assistant'

inRow('unknown-role', 'a misspelled role', (row, { pick, any }) => {
  row.messages[any].role = pick(['assitant', 'usr', 'narrator', 'sytem'])
})
inRow(
  'unknown-role',
  "another format's role, or none",
  (row, { pick }) => {
    row.messages.at(-1).role = pick(['gpt', 'Assistant', 'bot', 'model', undefined])
  },
  openAi,
)
inRow('role-order', 'a turn doubled', ({ messages }, { any }) => only(messages.toSpliced(any, 0, messages[any])))
inRow('role-order', 'a turn lost', ({ messages }, { pick }) => only(messages.toSpliced(pick([0, 1, 2]), 1)), {
  pool: MULTI,
})
inRow('role-order', 'a late system message', ({ messages }) => only(messages.toSpliced(-1, 0, SYSTEM)))
inRow('empty-message', 'a blank turn', (row, { pick }) =>
  withContent(row, pick([-1, -2]), () => pick(['', ' ', '\n\n', '\u00a0'])),
)
inRow(
  'empty-message',
  'null, empty parts or invisible characters',
  (row, { pick }) =>
    withContent(row, -1, () => pick([null, undefined, [], [{ type: 'text', text: '' }], '\u200b', '\ufeff\n'])),
  openAi,
)
inRow('no-assistant-turn', 'a prompt alone', ({ messages }) => only(messages.slice(0, messages.findIndex(isAnswer))))
inRow(
  'no-assistant-turn',
  'every weight is 0',
  ({ messages }) => only(messages.map((message) => (isAnswer(message) ? { ...message, weight: 0 } : message))),
  openAi,
)
inRow('control-token-in-content', 'a stop token in a text', (row, { pick, any, model }) =>
  withContent(row, any, (text) => pick([text + model.stops[0], text.replace(/ |$/, model.stops[0])])),
)
inRow('ends-with-user', 'the last answer lost', ({ messages }) => only(messages.slice(0, -1)), { pool: MULTI })

const calls = { pool: CALLS, shapes: false }
const results = { pool: CALLS.map((row) => withResult(row)), shapes: false }
const inCall = (label, change) =>
  inRow(
    'invalid-tool-call',
    label,
    (row, { pick }) => {
      const call = row.messages[2].tool_calls[0].function
      Object.assign(call, change(call, pick))
    },
    calls,
  )

inCall('arguments that are not JSON', ({ arguments: given }, pick) => ({
  arguments: pick([given.slice(0, -1), given.replaceAll('"', "'"), JSON.stringify(given), `${given}${given}`]),
}))
inCall('an undeclared tool', ({ name }, pick) => ({
  name: pick([`${name}s`, name.toUpperCase(), `functions.${name}`]),
}))
inCall('an undeclared key', ({ arguments: given }) => ({ arguments: given.replace('{"', '{"the_') }))
inRow(
  'orphan-tool-result',
  'the call lost',
  (row) => {
    row.messages[2] = say('assistant', 'Calling the drone.')
  },
  results,
)
inRow(
  'orphan-tool-result',
  'another id',
  (row) => {
    row.messages[3].tool_call_id = 'call00002'
  },
  results,
)
inRow('role-order', 'the result of a call lost', (row) => ({ ...row, messages: row.messages.toSpliced(3, 1) }), results)

/** One row for each answer of a tree, linked to the answer before it. */
const roundsOf = (prompt, parent_id = null) =>
  (prompt.replies ?? []).flatMap((answer) => [
    { id: answer.message_id, parent_id, instruction: prompt.text, output: answer.text },
    ...(answer.replies ?? []).flatMap((next) => roundsOf(next, answer.message_id)),
  ])
const TREES = read('chat/oasst-trees.jsonl')
  .map(({ prompt }) => roundsOf(prompt))
  .filter((rounds) => rounds.some(({ parent_id }) => parent_id) && rounds.every(({ output }) => output.trim()))

/** Ten trees, with ids that are numbers from 0 at odd seeds. */
function table(seed, random) {
  const rows = sample(random, TREES, 10).flat()
  const id = (name) => (name === null || seed % 2 === 0 ? name : rows.findIndex((row) => row.id === name))
  return rows.map((row) => ({ ...row, id: id(row.id), parent_id: id(row.parent_id) }))
}

/** `spoil` changes the table, and gives the row that is at fault. */
function inTable(code, label, spoil) {
  plant(code, label, async ({ seed, random, pick, expect }) => {
    const rows = table(seed, random)
    const child = pick(rows.filter(({ parent_id }) => parent_id !== null))
    const line = rows.indexOf(spoil(rows, child)) + 1
    const file = write(rows)
    return { at: { file, line }, check: () => expect(conversations(file)).toBeWellFormedConversations() }
  })
}

inTable('parent-id-cycle', 'a row that is its own parent', (_, child) => Object.assign(child, { parent_id: child.id }))
inTable('parent-id-cycle', "two rows that are each other's parent", (rows, child) =>
  Object.assign(
    rows.find(({ id }) => id === child.parent_id),
    { parent_id: child.id },
  ),
)
inTable('duplicate-row-id', 'the id of an earlier row', (rows, child) => Object.assign(child, { id: rows[0].id }))
inTable('orphan-parent', 'a parent that is not there', (_, child) => Object.assign(child, { parent_id: 99_999 }))
inTable('row-skipped', 'a round without an answer', (_, child) => Object.assign(child, { output: '' }))

const wellFormed = (label, make, options?) =>
  quiet(
    label,
    async (trial) => {
      const { tokenizer } = await modelFor(trial.seed)
      await trial.expect(conversations(make(trial))).toBeWellFormedConversations({ tokenizer })
    },
    options,
  )

wellFormed('all sound chats', ({ seed }) => write(seed % 2 ? ALL_CHATS : ALL_CHATS.map(asShareGpt)), { seeds: 12 })
const FILES = ['self-instruct-seed.jsonl', 'sharegpt-dummy_conversation.json', 'oasst-derived.csv', 'oasst-trees.jsonl']
wellFormed('real chat files as they are', ({ seed }) => `${DATA}/chat/${FILES[seed % 4]}`, { seeds: 4 })
wellFormed('a final call, with null or no content', ({ random, pick }) =>
  write(sample(random, CALLS).map((row) => withContent(row, 2, () => pick([null, undefined])))),
)
wellFormed('several results in a row, and arguments in both forms', ({ random }) =>
  write(
    sample(random, CALLS).map((each) => {
      const row = withResult(each, { asString: random() < 0.5 })
      const { tool_calls } = row.messages[2]
      tool_calls.push({ ...tool_calls[0], id: 'call00002' })
      return { ...row, messages: row.messages.toSpliced(4, 0, { ...row.messages[3], tool_call_id: 'call00002' }) }
    }),
  ),
)
wellFormed('content as parts, and look-alike markers', ({ random }) =>
  write(
    sample(random, CHATS).map((row) => withContent(row, -1, (text) => [{ type: 'text', text: `${text} <|im end|>` }])),
  ),
)
wellFormed('branches, children before parents, and 0 as an id', ({ seed, random }) =>
  write(sample(random, table(seed, random), Infinity)),
)

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'

export const DATA = '../shared/data'
export const FOLDER = `.tmp/scorecard-chat/${process.pid}-${process.env.VITEST_POOL_ID}`
export const ROWS = 40

export type Json = ReturnType<typeof JSON.parse>

export function read(path): Json[] {
  const bytes = readFileSync(`${DATA}/${path}`)
  const text = String(path.endsWith('.gz') ? gunzipSync(bytes) : bytes).trimEnd()
  return path.endsWith('.json') ? JSON.parse(text) : text.split('\n').map((line) => JSON.parse(line))
}

export const say = (role, content) => ({ role, content })
export const below = (random, count) => Math.floor(random() * count)

/** The rule for a sound text: it is not blank, and spells nothing like a turn marker. */
export const isPlain = (text) => /\S/.test(text) && !/<[|｜]|<\/?(s|unk|think)>|\[\/?INST]/.test(text)

/** The rule for a sound chat: plain texts, in which user and assistant take turns, and the assistant has the last. */
const isSound = (messages) =>
  messages.length % 2 === 0 &&
  messages.every(({ role, content }, i) => role === (i % 2 ? 'assistant' : 'user') && isPlain(content))

export const SYSTEM = read('chat/toy_chat_fine_tuning.jsonl')[0].messages[0]

export const ALL_CHATS = [
  ...read('chat/tulu3-sft-sample.jsonl').map(({ messages }) => messages),
  ...read('preference/oasst-pairs-messages.jsonl').map(({ chosen }) => chosen),
  ...read('chat/self-instruct-seed.jsonl').map(({ instruction, input, output }) => [
    say('user', `${instruction}\n\n${input}`.trim()),
    say('assistant', output),
  ]),
  ...read('chat/sharegpt-dummy_conversation.json')
    .filter((_, i) => i % 8 === 0)
    .map((row) => row.conversations.map(({ from, value }) => say(from === 'gpt' ? 'assistant' : 'user', value))),
]
  .filter(isSound)
  .map((messages, i) => ({ messages: i % 5 === 0 ? [SYSTEM, ...messages] : messages }))

export const sizeOf = ({ messages }) => messages.reduce((sum, { content }) => sum + content.length, 0)
export const hasSystem = ({ messages }) => messages[0].role === 'system'

/** Trials take the shorter ones, for speed. */
export const CHATS = ALL_CHATS.filter((row) => sizeOf(row) <= 1200)
export const SINGLE = CHATS.filter(({ messages }) => messages.length === 2)
export const MULTI = CHATS.filter((row) => row.messages.length >= 4 && !hasSystem(row))
/** Answers of several tokens, in which a span can be moved or cut. */
export const WORDY = CHATS.filter(({ messages }) => messages.every(({ content }) => content.split(' ').length >= 6))

/** The rule for a sound call: its tool and its keys are declared. */
export const CALLS = read('chat/drone_training.jsonl').flatMap(({ messages, tools }) => {
  const { name, arguments: given } = messages[2].tool_calls[0].function
  const keys = tools.find((tool) => tool.function.name === name)?.function.parameters.properties
  const used = Object.keys(JSON.parse(given))
  return keys && used.length > 0 && used.every((key) => key in keys) ? [{ messages, tools }] : []
})

/** A real call as templates want it, with a result and an answer after it. */
export function withResult({ messages: [system, user, { tool_calls }], tools }, { asString = false } = {}) {
  const { name, arguments: given } = tool_calls[0].function
  const call = {
    id: 'call00001',
    type: 'function',
    function: { name, arguments: asString ? given : JSON.parse(given) },
  }
  const declared = tools.find((tool) => tool.function.name === name).function
  return {
    tools: [{ type: 'function', function: { description: 'Controls the drone.', ...declared } }],
    messages: [
      system,
      user,
      { role: 'assistant', content: '', tool_calls: [call] },
      { role: 'tool', name, tool_call_id: call.id, content: 'Status 200: accepted by the drone' },
      say('assistant', 'The drone has done as you asked.'),
    ],
  }
}

/** The rule for a sound pair: three plain texts, and sides that differ. */
export const PAIRS = [
  ...read('preference/oasst-pairs.jsonl'),
  ...read('preference/stack-exchange-paired.json').map(({ question, response_j, response_k }) => ({
    prompt: question,
    chosen: response_j,
    rejected: response_k,
  })),
].filter(
  ({ prompt, chosen, rejected }) => [prompt, chosen, rejected].every(isPlain) && chosen.trim() !== rejected.trim(),
)

export function sample<T>(random, pool: T[], count = ROWS): T[] {
  const rest = [...pool]
  return Array.from({ length: Math.min(count, pool.length) }, () => rest.splice(below(random, rest.length), 1)[0]!)
}

let files = 0

export function write(rows) {
  mkdirSync(FOLDER, { recursive: true })
  const file = `${FOLDER}/${files++}.jsonl`
  writeFileSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(''))
  return file
}

/** A file of sound rows with the bad one among them, and where that is. */
export function hide(random, sound, bad) {
  const index = below(random, sound.length + 1)
  const file = write(sound.toSpliced(index, 0, bad))
  return { file, at: { file, line: index + 1 } }
}

/** A copy of a chat with the content of one message changed. */
export function withContent(row, index, change) {
  const message = row.messages.at(index)
  return { ...row, messages: row.messages.with(index, { ...message, content: change(message.content) }) }
}

// Conversations of our own, with which a template is tried.
import { REASONING_FIELDS, type Conversation, type Message } from '../data/messages.js'

const user = (content: Message['content']): Message => ({ role: 'user', content })
const answer = (content: Message['content'], more?: object): Message => ({ role: 'assistant', content, ...more })
const thinking = (text: string): object => Object.fromEntries(REASONING_FIELDS.map((field) => [field, text]))

const [ASK, SAY] = ['When does the first ferry leave?', 'At ten past six.']
const [ASK_AGAIN, SAY_AGAIN] = ['And the one after it?', 'Forty minutes later.']
const [THINK, THINK_AGAIN] = ['The timetable starts at 6:10.', 'The next line says 6:50.']

export const TOOL = {
  type: 'function',
  function: {
    name: 'find_ferry',
    description: 'Finds the first ferry from a harbour.',
    parameters: {
      type: 'object',
      properties: { harbour: { type: 'string', description: 'Where it leaves from.' } },
      required: ['harbour'],
    },
  },
}

/** An id has nine letters and digits, which some templates insist on. */
function withTools(given: unknown, content: Pick<Message, 'content'>, id = 'ferry0001'): Conversation {
  const call = { id, type: 'function', function: { name: TOOL.function.name, arguments: given } }
  return {
    tools: [TOOL],
    messages: [
      user(ASK),
      { role: 'assistant', ...content, tool_calls: [call] },
      { role: 'tool', tool_call_id: id, name: TOOL.function.name, content: '06:10' },
      answer(SAY),
    ],
  }
}

function withTwoCalls(): Conversation {
  const [one, other] = [
    withTools({ harbour: 'Leith' }, { content: '' }),
    withTools({ harbour: 'Oban' }, { content: '' }, 'ferry0002'),
  ]
  const [ask, call, result, last] = one.messages as [Message, Message, Message, Message]
  const calls = [call.tool_calls, other.messages[1]!.tool_calls].flat() as Message['tool_calls']
  return { ...one, messages: [ask, { ...call, tool_calls: calls }, result, other.messages[2]!, last] }
}

const PLAIN = [user(ASK), answer(SAY)]

/** By the names that messages give them. */
export const PROBES = {
  plain: PLAIN,
  system: [{ role: 'system', content: 'You work at the harbour office.' }, ...PLAIN],
  'several turns': [...PLAIN, user(ASK_AGAIN), answer(SAY_AGAIN)],
  'text with spaces around it': [user(` \n${ASK}\n\n `), answer(` \n${SAY}\n\n `)],
  'reasoning in the content': [
    user(ASK),
    answer(`<think>\n${THINK}\n</think>\n\n${SAY}`),
    user(ASK_AGAIN),
    answer(`<think>\n${THINK_AGAIN}\n</think>\n\n${SAY_AGAIN}`),
  ],
  'reasoning in a field': [
    user(ASK),
    answer(SAY, thinking(THINK)),
    user(ASK_AGAIN),
    answer(SAY_AGAIN, thinking(THINK_AGAIN)),
  ],
  'content as parts': [user([{ type: 'text', text: ASK }]), answer([{ type: 'text', text: SAY }])],
}

/** The first is the form that transformers documents. */
export const TOOL_FORMS: [name: string, Conversation][] = [
  ['tools with object arguments', withTools({ harbour: 'Leith' }, { content: '' })],
  ['tools with string arguments', withTools('{"harbour": "Leith"}', { content: '' })],
  ['tools with no content', withTools('{"harbour": "Leith"}', {})],
]

/** All of these, and some with the variables that templates read. */
export const CONVERSATIONS: [name: string, Conversation][] = [
  ...Object.entries(PROBES).map(([name, messages]): [string, Conversation] => [name, { messages }]),
  ['tools with a system message', { messages: PROBES.system, tools: [TOOL] }],
  ...TOOL_FORMS,
  ['two tool calls at once', withTwoCalls()],
  [
    'documents',
    { messages: PROBES.plain, variables: { documents: [{ title: 'Ferries', text: 'The first is at 6:10.' }] } },
  ],
  ...[true, false].map((on): [string, Conversation] => [
    `thinking ${on ? 'on' : 'off'}`,
    { messages: PROBES['several turns'], variables: { enable_thinking: on, thinking: on } },
  ]),
]

import { afterEach, expect, test, vi } from 'vitest'
import { chatTemplate, conversations, loadTokenizer, tokenize } from 'vitest-llm-data'
import { collect, DATA, editedTokenizer, has, python } from '../support/index.ts'

const user = (content) => ({ role: 'user', content })
const answer = (content, more = {}) => ({ role: 'assistant', content, ...more })
const part = (text) => [{ type: 'text', text }]
const system = { role: 'system', content: 'You keep the lighthouse.' }
const [ask, askAgain] = [user('When is high water in Oban?'), user(' And on Føroyar? 🌊\n')]

const tide = {
  name: 'tide',
  description: 'Finds the next tide.',
  parameters: {
    type: 'object',
    properties: {
      port: { type: 'string', description: 'Its name.', enum: ['Oban', 'Leith'] },
      over: { type: 'number', description: 'In metres.', nullable: true },
      days: { type: 'array', description: 'Which days.', items: { type: 'integer' } },
      place: { type: 'object', description: 'Where.', properties: { north: { type: 'boolean' } } },
    },
    required: ['port'],
  },
}
const tools = [{ type: 'function', function: tide }]
const given = { port: 'Oban', over: 2.5, days: [1, 2], place: { north: true } }
const call = (values, id = 'call00001') => ({ id, type: 'function', function: { name: 'tide', arguments: values } })
const result = (content, id = 'call00001') => ({ role: 'tool', tool_call_id: id, name: 'tide', content })
const withCall = (calling, more = {}) => ({
  messages: [ask, { role: 'assistant', ...calling }, result('{"at": "06:10"}'), answer('At ten past six.')],
  tools,
  ...more,
})
const reasoned = (fields) => ({
  messages: [ask, answer('At six.', fields('Look.')), askAgain, answer('At two.', fields('Again.'))],
})

const ROWS = {
  plain: { messages: [ask, answer('At six.')] },
  'system and several turns': { messages: [system, ask, answer(' At six.\n'), askAgain, answer('At "two".')] },
  'object arguments': withCall({ content: '', tool_calls: [call(given)] }),
  'string arguments': withCall({ content: '', tool_calls: [call(JSON.stringify(given))] }),
  'no arguments': withCall({ content: 'Let me look.', tool_calls: [call({})] }),
  'null among the arguments': withCall({ content: '', tool_calls: [call({ port: 'Oban', over: null })] }),
  'bare tools and calls': withCall({ content: '', tool_calls: [call(given).function] }, { tools: [tide] }),
  'null content': withCall({ content: null, tool_calls: [call(given)] }),
  'absent content': withCall({ tool_calls: [call(given)] }),
  'two calls': {
    messages: [
      system,
      ask,
      answer('', { tool_calls: [call(given), call({ port: 'Leith' }, 'call00002')] }),
      result('06:10'),
      result('07:20', 'call00002'),
      answer('Both.'),
    ],
    tools,
  },
  'an empty list of tools': { messages: [ask, answer('At six.')], tools: [] },
  'null keys': {
    messages: [
      { ...ask, tool_calls: null, name: null },
      answer('At six.', { tool_calls: null, reasoning_content: null }),
    ],
  },
  reasoning_content: reasoned((text) => ({ reasoning_content: text })),
  reasoning: reasoned((text) => ({ reasoning: text })),
  thinking: reasoned((text) => ({ thinking: text })),
  'reasoning fields that differ': reasoned((text) => ({
    reasoning: `${text} 1`,
    thinking: `${text} 2`,
    reasoning_content: null,
  })),
  'reasoning beside a call': withCall({ content: null, reasoning: 'I need the table.', tool_calls: [call(given)] }),
  'reasoning in the content': {
    messages: [
      ask,
      answer('<think>\nLook.\n</think>\n\nAt six.'),
      askAgain,
      answer('<think>\nAgain.\n</think>\n\nAt two.'),
    ],
  },
  'thinking turned off': { messages: [ask, answer('At six.')], chat_template_kwargs: { enable_thinking: false } },
  'text parts': {
    messages: [{ role: 'system', content: part('Be brief.') }, user(part('When?')), answer(part('At six.'))],
  },
  'a picture': { messages: [user([{ type: 'image' }, ...part('What is this?')]), answer(part('A buoy.'))] },
}

const ORACLE = `
import datetime, glob, os, importlib.util
from transformers import AutoTokenizer
from transformers.utils import chat_template_utils
class Clock(datetime.datetime):
    @classmethod
    def now(cls): return cls(2026, 1, 2, 3, 4, 5)
chat_template_utils.datetime = Clock
tokenizer = AutoTokenizer.from_pretrained(data['tokenizer'])
shipped = glob.glob(os.path.dirname(importlib.util.find_spec('trl').origin) + '/chat_templates/*.jinja')
def render(template, row):
    try:
        # The arguments of TRL's trainers.
        return tokenizer.apply_chat_template(row['messages'], chat_template=template, tools=row.get('tools') or None, tokenize=False, **row.get('chat_template_kwargs', {}))
    except Exception: return None
result = {path: [render(open(path).read(), row) for row in data['rows']] for path in shipped + glob.glob(data['shared'] + '/*/*.jinja')}`

afterEach(() => void vi.useRealTimers())

test.runIf(has.slow)(
  'every template of TRL and of the shared data renders as under apply_chat_template',
  async () => {
    vi.useFakeTimers({ now: new Date(2026, 0, 2, 3, 4, 5), toFake: ['Date'] })
    const [names, rows] = [Object.keys(ROWS), Object.values(ROWS)]
    const source = editedTokenizer((_, config) => (config.bos_token = '<|pad|>'))
    const expected = await python(ORACLE, { rows, tokenizer: source, shared: `${DATA}/templates` })
    const tokenizer = await loadTokenizer(source)
    vi.spyOn(console, 'warn').mockImplementation(() => {})

    const differing = []
    for (const [template, texts] of Object.entries(expected)) {
      const examples = await collect(
        tokenize(conversations(rows), { tokenizer, format: chatTemplate({ template }) }),
      ).catch(() => [])
      for (const [i, name] of names.entries()) {
        const ours = examples[i]?.skipped === undefined ? (examples[i]?.text ?? null) : null
        if (ours !== texts[i]) differing.push({ template, name, ours, theirs: texts[i] })
      }
    }
    const all = Object.values(expected).flat()
    expect(Object.keys(expected).length).toBeGreaterThan(240)
    expect(all.filter((text) => text !== null).length).toBeGreaterThan(all.length * 0.8)
    expect(differing).toEqual([])
  },
  120_000,
)

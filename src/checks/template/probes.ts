import type { Conversation, Message } from '../../prompts/rows.js'
import { examine, type Bench, type Examined } from './examine.js'
import { FAULTS, type Symptom } from './faults.js'
import { findMarks, markConversation, type Mark } from './marks.js'

export interface Probed extends Examined {
  name: string
}

const user = (content: Message['content']): Message => ({ role: 'user', content })
const answer = (content: Message['content'], more?: object): Message => ({ role: 'assistant', content, ...more })
const thinking = (text: string): object => ({ reasoning_content: text, thinking: text })

const [ASK, SAY] = ['When does the first ferry leave?', 'At ten past six.']
const [ASK_AGAIN, SAY_AGAIN] = ['And the one after it?', 'Forty minutes later.']
const [THINK, THINK_AGAIN] = ['The timetable starts at 6:10.', 'The next line says 6:50.']

const TOOL = {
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

function withTools(given: unknown, content: Pick<Message, 'content'>): Conversation {
  // Nine letters and digits, which some templates insist on.
  const id = 'ferry0001'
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

const PLAIN = [user(ASK), answer(SAY)]
const TURNS = [...PLAIN, user(ASK_AGAIN), answer(SAY_AGAIN)]
const SYSTEM = [{ role: 'system', content: 'You work at the harbour office.' }, ...PLAIN]
const PARTS = [user([{ type: 'text', text: ASK }]), answer([{ type: 'text', text: SAY }])]
const INLINE_REASONING = [
  user(ASK),
  answer(`<think>\n${THINK}\n</think>\n\n${SAY}`),
  user(ASK_AGAIN),
  answer(`<think>\n${THINK_AGAIN}\n</think>\n\n${SAY_AGAIN}`),
]
const FIELD_REASONING = [
  user(ASK),
  answer(SAY, thinking(THINK)),
  user(ASK_AGAIN),
  answer(SAY_AGAIN, thinking(THINK_AGAIN)),
]
/** The first is the form that transformers documents. */
const TOOL_FORMS: [name: string, Conversation][] = [
  ['tools with object arguments', withTools({ harbour: 'Leith' }, { content: '' })],
  ['tools with string arguments', withTools('{"harbour": "Leith"}', { content: '' })],
  ['tools with null content', withTools('{"harbour": "Leith"}', { content: null })],
  ['tools with no content', withTools('{"harbour": "Leith"}', {})],
]

const LOSSES: ReadonlySet<string> = new Set(['template-error', 'content-dropped', 'tool-calls-dropped'])
const isLoss = ({ fault }: Symptom): boolean => LOSSES.has(fault.code) && !fault.mild
const isRefusal = ({ raised }: Symptom): boolean => raised === true

/** Examines conversations of our own. What a template merely does not offer is a warning, as no data may need it. */
export async function runProbes(bench: Bench, prepare: (probe: Conversation) => Conversation): Promise<Probed[]> {
  const run = async (name: string, probe: Conversation): Promise<Probed> => ({
    name,
    ...(await examine(prepare(probe), bench)),
  })
  const prints = (probe: Conversation, ...pieces: Mark['piece'][]): boolean => {
    const marked = markConversation(prepare(probe))
    const text = bench.render(marked)
    const found = findMarks(typeof text === 'string' ? text : '')
    return marked.marks.some(({ piece, word }) => pieces.includes(piece) && found.has(word))
  }

  // Losing a call is an error only in the first form, and only if no form works.
  const forms = await Promise.all(TOOL_FORMS.map(([name, probe]) => run(name, probe)))
  const oneWorks = forms.some(({ symptoms }) => !symptoms.some(isLoss))
  const hasTools =
    prints({ messages: PLAIN, tools: [TOOL] }, 'tools') || TOOL_FORMS.some(([, probe]) => prints(probe, 'call'))
  const readsReasoning = prints({ messages: FIELD_REASONING }, 'reasoning')
  return [
    await run('plain', { messages: PLAIN }),
    excuse(await run('system', { messages: SYSTEM }), isRefusal),
    await run('several turns', { messages: TURNS }),
    excuse(
      await run('reasoning in the content', { messages: INLINE_REASONING }),
      (symptom) => isRefusal(symptom) || symptom.fault === FAULTS.lastReasoning,
    ),
    ...(readsReasoning ? [excuse(await run('reasoning in a field', { messages: FIELD_REASONING }), isRefusal)] : []),
    ...forms.map((form, i) =>
      excuse(
        form,
        (symptom) =>
          symptom.fault === FAULTS.doubleEncoded ||
          (isLoss(symptom) && (i > 0 || oneWorks || !hasTools || isRefusal(symptom))),
      ),
    ),
    excuse(await run('content as parts', { messages: PARTS }), isLoss),
  ]
}

function excuse(probed: Probed, applies: (symptom: Symptom) => boolean): Probed {
  const symptoms = probed.symptoms.map((each) =>
    applies(each) ? { ...each, fault: { ...each.fault, mild: true } } : each,
  )
  return { ...probed, symptoms }
}

export type Style = 'chat' | 'retro' | 'short'
export type Kind = 'open' | 'dialogue' | 'span' | 'yes/no' | 'choice' | 'long'

const OPEN = ['oasst', 'quiet_cockatoo', 'open_inst', 'quiet-cockatoo_commercial']
const DIALOGUE = ['doc2dial', 'quac', 'qrecc', 'sharc']
const SPAN = ['drop', 'NarrativeQA', 'QASC', 'Quoref', 'ROPES', 'squad1.1', 'squad2.0', 'newsqa', 'nq', 'tqa']

const TASKS: Record<Style, Partial<Record<Kind, string[]>>> = {
  chat: {
    open: OPEN,
    dialogue: ['convqa', 'chatgptgen', ...DIALOGUE],
    span: [...SPAN, 'BioASQ', 'DuoRC_ParaphraseRC', 'TextbookQA'],
    'yes/no': ['boolq', 'multirc'],
    choice: ['race'],
  },
  retro: { open: OPEN, dialogue: DIALOGUE, span: SPAN, 'yes/no': ['BoolQ'] },
  short: {},
}

export function knownTasks(style: Style): string[] {
  return Object.values(TASKS[style]).flat()
}

export function kindOfTask(style: Style, task = ''): Kind {
  return (Object.keys(TASKS[style]) as Kind[]).find((kind) => TASKS[style][kind]!.includes(task)) ?? 'long'
}

const SYSTEM_START =
  "System: This is a chat between a user and an artificial intelligence assistant. The assistant gives helpful, detailed, and polite answers to the user's questions"

export const SYSTEM: Record<Style, string> = {
  chat: `${SYSTEM_START} based on the context. The assistant should also indicate when the answer cannot be found in the context.\n\n`,
  retro: `${SYSTEM_START}.\n\n`,
  short: '',
}

/** By template: the words before the context, and those between it and the question. */
export const TEMPLATES: readonly (readonly [before: string, after: string])[] = [
  ['', ''],
  ['User: Answer based on context:\n\n', ''],
  ['User: ', 'Answer this question based on the article: '],
  ['User: ', ''],
  ['User: ', 'Answer this question: '],
  ['User: Read this article and answer this question ', ''],
  ['User: ', 'Based on the above article, answer a question. '],
  ['User: Context: ', 'Question: '],
]

const CHAT_ORDERS = {
  span: 'Answer the following question with a short span. ',
  'yes/no': 'Answer the following question with True or False. ',
  choice: 'Answer the following question by selecting one of the provided options. ',
  long: 'Please give a full and complete answer for the question. ',
}

const RETRO_ORDERS: Partial<Record<Kind, string>> = {
  span: ' Answer the above question with a short phrase.',
  'yes/no': ' Answer the above question with True or False.',
  long: ' Answer the above question with a long complete answer.',
}

/** The question with its instruction, and the cue for the answer. */
export function turnOf(question: string, style: Style, kind: Kind, template: number): string {
  if (style === 'short') return `Question: ${question}${question.endsWith('?') ? '' : '?'} Answer: The answer is`
  if (kind === 'open' || kind === 'dialogue') return question
  const isBare = template > 0 && (kind === 'span' || kind === 'long')
  const asked = style === 'retro' ? question + RETRO_ORDERS[kind]! : (isBare ? '' : CHAT_ORDERS[kind]) + question
  return `${template > 0 ? '' : 'User: '}${asked}\n\nAssistant:${kind === 'span' ? ' The answer is' : ''}`
}

import type { RowFault } from '../core/faults.js'
import { isRecord, toJson } from '../core/values.js'
import { REASONING_FIELDS, reasoningOf, textOf, type Message } from '../data/messages.js'
import { hasCalls, parsed, withArguments } from '../data/tool-calls.js'

/** Another way to write the same conversation. */
interface Remedy {
  /** Completes "…, because of". */
  reason: string
  cause: string
  fix: string
  /** Undefined where there is nothing to change. */
  apply(messages: Message[]): Message[] | undefined
}

function withContent(
  applies: (message: Message) => boolean,
  content: (message: Message) => string | null,
): Remedy['apply'] {
  return (messages) =>
    messages.some(applies)
      ? messages.map((each) => (applies(each) ? { ...each, content: content(each) } : each))
      : undefined
}

const asText = withContent(({ content }) => Array.isArray(content), textOf)

function hasOtherPart({ content }: Message): boolean {
  return Array.isArray(content) && content.some((part) => isRecord(part) && (part.type ?? 'text') !== 'text')
}

const ARGUMENTS: Remedy[] = [
  {
    reason: 'string arguments',
    cause: 'The tool arguments are a string of JSON, as OpenAI has them, and the template needs an object.',
    fix: `Parse them before training, and give toolArguments: 'object' to chatTemplate and toHaveSoundChatTemplate.`,
    apply: (messages) => withArguments(messages, parsed),
  },
  {
    reason: 'object arguments',
    cause: 'The tool arguments are an object, and the template needs a string of JSON.',
    fix: `Write them as JSON strings, and leave toolArguments at 'as-is'.`,
    apply: (messages) => withArguments(messages, (given) => (isRecord(given) ? toJson(given) : given)),
  },
]

const CONTENT: Remedy[] = [
  {
    reason: 'a missing content',
    cause: 'A message has no content, as is usual beside a tool call, and the template needs a string.',
    fix: `Give such messages content: ''.`,
    apply: withContent(
      ({ content }) => content == null,
      () => '',
    ),
  },
  {
    reason: 'an empty content',
    cause: 'The template prints the calls of a turn only if it has no content at all.',
    fix: 'Give such messages content: null, or leave the key out.',
    apply: withContent(
      (message) => hasCalls(message) && message.content != null && textOf(message) === '',
      () => null,
    ),
  },
  {
    reason: 'content as parts',
    cause: 'The content is a list of parts, and the template needs a string.',
    fix: 'Join the parts into one string.',
    apply: (messages) => (messages.some(hasOtherPart) ? undefined : asText(messages)),
  },
  {
    reason: 'a part that is not text',
    cause: 'A message holds a picture, a sound or another block, and the template takes only a string.',
    fix: 'Use the template of a model that takes such parts, or take them out and join the rest into one string.',
    apply: (messages) => (messages.some(hasOtherPart) ? asText(messages) : undefined),
  },
]

const REASONING: Remedy = {
  reason: 'the name of its field',
  cause:
    'The template reads reasoning from a field that is missing or empty here, and that transformers does not fill.',
  fix: 'Write the reasoning under each of reasoning_content, thinking and reasoning, or under the one that the template reads.',
  apply(messages) {
    if (!messages.some(reasoningOf)) return undefined
    return messages.map((each) => ({
      ...each,
      ...Object.fromEntries(reasoningOf(each) ? REASONING_FIELDS.map((field) => [field, reasoningOf(each)]) : []),
    }))
  },
}

/** Each alone, and then in pairs. */
const PLANS = [
  ...[...ARGUMENTS, ...CONTENT, REASONING].map((remedy) => [remedy]),
  ...ARGUMENTS.flatMap((first) => CONTENT.map((second) => [first, second])),
]

/** The fault with its real cause and fix, if writing the conversation another way is seen to cure it. */
export function diagnose<F extends RowFault>(
  fault: F,
  messages: Message[],
  isCured: (changed: Message[]) => boolean,
): F {
  const plan = PLANS.find((remedies) => {
    const changed = remedies.reduce<Message[] | undefined>((sofar, remedy) => sofar && remedy.apply(sofar), messages)
    return changed !== undefined && isCured(changed)
  })
  if (!plan) return fault
  return {
    ...fault,
    what: `${fault.what}, because of ${plan.map(({ reason }) => reason).join(' and ')}`,
    cause: plan.map(({ cause }) => cause).join('\n'),
    fix: plan.map(({ fix }) => fix).join('\n'),
  }
}

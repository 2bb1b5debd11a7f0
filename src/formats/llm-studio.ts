import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import type { RowFault } from '../core/faults.js'
import { checkOptions, oneOf, required, rule, wholeFrom } from '../core/options.js'
import { isRecord } from '../core/values.js'
import { originOf } from '../data/conversations/origin.js'
import { isMessages, textOf, type Message } from '../data/messages.js'
import { requestOf } from '../tokenizers/encode.js'
import { encodeRows } from './encode-rows.js'
import {
  createFormat,
  cutExample,
  eosOf,
  padExamples,
  padRows,
  skippedExample,
  type Example,
  type FormattedRow,
  type Part,
  type PromptFormat,
  type Remark,
} from './example.js'

export interface LlmStudioOptions {
  maxLength: number
  /** Default: `<|system|>`. */
  systemStart?: string
  /** Default: `<|prompt|>`. */
  promptStart?: string
  /** Default: `<|answer|>`. */
  answerSeparator?: string
  /** Default: `assistant`. */
  trainOn?: 'assistant' | 'last' | 'all'
}

export interface LlmStudioExample extends Example {
  /** Everything before the last answer, cut to `maxLength` on its own. */
  promptIds: number[]
}

type Settings = Required<LlmStudioOptions> & { eos: number; eosText: string }

/** Text that is encoded by itself. */
interface Piece {
  name: 'system' | 'prompt' | 'answer'
  text: string
}

interface Draft {
  pieces: Piece[]
  skip?: Remark
  remarks?: Remark[]
}

const MARKER = rule('a string', (value) => typeof value === 'string')

const NOT_ROUNDS: RowFault = {
  code: 'row-skipped',
  what: 'skipped, for not being rounds of a prompt and an answer',
  cause: 'An LLM Studio table has one system text, then a prompt and an answer in turn. It has no place for tools.',
  fix: 'Mend or drop these conversations, or use chatTemplate().',
}

const LAST_PROMPT: RowFault = {
  code: 'row-skipped',
  what: 'with a last prompt that was left out, for want of an answer',
  cause: 'LLM Studio drops a round that has no answer. The rounds before it are kept.',
  fix: 'Add the answer, or remove the prompt.',
}

/** Conversations as H2O LLM Studio encodes them for causal language modelling. */
export function llmStudio(options: LlmStudioOptions): PromptFormat<LlmStudioExample> {
  checkOptions('llmStudio', options, {
    maxLength: required(wholeFrom(1)),
    systemStart: MARKER,
    promptStart: MARKER,
    answerSeparator: MARKER,
    trainOn: oneOf('assistant', 'last', 'all'),
  })
  const { maxLength, trainOn = 'assistant' } = options
  const { systemStart = '<|system|>', promptStart = '<|prompt|>', answerSeparator = '<|answer|>' } = options
  return createFormat<LlmStudioExample>('llmStudio', options, async (tokenizer) => {
    const ending = await eosOf('llmStudio', tokenizer)
    const settings = { maxLength, trainOn, systemStart, promptStart, answerSeparator, ...ending }
    return {
      tokenizer,
      maxLength,
      trainOn,
      async make(entries, context) {
        const plans = entries.map((entry) => plan(messagesOf(entry), settings))
        const ids = await encodeRows(
          tokenizer,
          entries,
          (_, i) => plans[i]!.pieces.map(({ text }) => text),
          requestOf(context),
        )
        return plans.map(({ pieces, skip, remarks }, i): FormattedRow<LlmStudioExample> => {
          if (skip) return { example: { ...skippedExample(skip.note!), promptIds: [] }, skip }
          return { example: assemble(pieces, ids[i]!, settings), remarks }
        })
      },
      collate(examples, { padId = tokenizer.special.pad ?? tokenizer.special.unk ?? settings.eos, side = 'left' }) {
        const prompts = examples.map(({ promptIds }) => promptIds)
        return {
          ...padExamples(examples, 'labels', padId, side, maxLength),
          prompt_input_ids: padRows(prompts, padId, side, maxLength),
        }
      },
    }
  })
}

function messagesOf({ value, location }: Entry<unknown>): Message[] {
  const messages = isRecord(value) ? value.messages : undefined
  if (isMessages(messages)) return messages
  throw new InputError('llmStudio takes conversations, but this row has no list of messages with roles.', {
    location,
    fix: 'Read the rows with conversations(source).',
  })
}

function plan(messages: Message[], { systemStart, promptStart, answerSeparator, eosText }: Settings): Draft {
  const skipped = (note: string): Draft => ({ pieces: [], skip: { fault: NOT_ROUNDS, note } })
  const first = ['system', 'developer'].includes(messages[0]?.role ?? '') ? 1 : 0
  const system = first === 1 ? textOf(messages[0]!) : ''
  const pieces: Piece[] = system === '' ? [] : [{ name: 'system', text: systemStart + system + eosText }]
  for (let i = first; i < messages.length; i++) {
    const message = messages[i]!
    const role = (i - first) % 2 === 0 ? 'user' : 'assistant'
    const name = (): string => originOf(message)?.path ?? `messages[${i}]`
    if (message.tool_calls?.length) return skipped(`${name()} calls a tool`)
    if (message.role !== role) return skipped(`${name()} is not the ${role} turn that is due`)
    pieces.push(
      role === 'user'
        ? { name: 'prompt', text: promptStart + textOf(message) + eosText + answerSeparator }
        : { name: 'answer', text: textOf(message) + eosText },
    )
  }
  if (messages.length - first < 2) return skipped('it has no answer')
  return pieces.at(-1)!.name === 'answer'
    ? { pieces }
    : { pieces: pieces.slice(0, -1), remarks: [{ fault: LAST_PROMPT }] }
}

function assemble(pieces: Piece[], encoded: number[][], { maxLength, trainOn, eos }: Settings): LlmStudioExample {
  const whole: Example = { ids: [], lossMask: [], text: pieces.map(({ text }) => text).join(''), parts: [] }
  let [neededLength, lastStart] = [0, 0]
  pieces.forEach(({ name }, i) => {
    const ids = encoded[i]!
    const { length } = ids
    const trained = trainOn === 'all' || (name === 'answer' && (trainOn === 'assistant' || i === pieces.length - 1))
    const end = name === 'answer' && ids.at(-1) === eos ? length - 1 : length
    const marks = name === 'answer' && !trained && { untrained: true }
    const parts: Part[] = [{ name, start: 0, end, ...marks }]
    if (end < length) parts.push({ name: 'stop', start: end, end: length, ...marks })
    const from = name === 'prompt' ? Math.max(0, length - maxLength) : 0
    const kept = cutExample({ ids, lossMask: ids.map(() => Number(trained)), text: '', parts }, from, from + maxLength)

    lastStart = whole.ids.length
    neededLength += length
    for (const part of kept.parts)
      whole.parts.push({ ...part, start: part.start + lastStart, end: part.end + lastStart })
    whole.ids = whole.ids.concat(kept.ids)
    whole.lossMask = whole.lossMask.concat(kept.lossMask)
  })
  const { length } = whole.ids
  return {
    ...cutExample(whole, Math.max(0, length - maxLength), length),
    ...(neededLength > maxLength && { cut: { neededLength } }),
    promptIds: whole.ids.slice(Math.max(0, lastStart - maxLength), lastStart),
  }
}

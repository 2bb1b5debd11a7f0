import { UsageError } from '../core/errors.js'
import type { RowFault } from '../core/faults.js'
import { checkOptions, is, rule, wholeFrom } from '../core/options.js'
import { quote } from '../core/quote.js'
import { isBlank, strip } from '../core/text.js'
import { textOf, type Message, type PreferencePair } from '../data/messages.js'
import { asMessages, asPair } from '../data/pairs.js'
import { requestOf } from '../tokenizers/encode.js'
import { withSpecialTokens } from '../tokenizers/extend.js'
import { encodeRows } from './encode-rows.js'
import {
  createFormat,
  cutExample,
  padRows,
  skippedPair,
  type BoundFormat,
  type Example,
  type FormattedRow,
  type PairExample,
  type PromptFormat,
  type Remark,
} from './example.js'
import {
  encodeMarkers,
  findParts,
  tokensOf,
  writeTurns,
  type MarkerIds,
  type Markers,
  type Turn,
} from './marker-turns.js'

export interface MarkerChatOptions extends Partial<Markers> {
  /** A side keeps its first `maxLength + 1` tokens, since the trainer shifts them. Default: 2048. */
  maxLength?: number
  /** `false` does not write the prompt before a side that already begins with the user's turn. */
  repeatPrompt?: boolean
}

export interface MarkerFormat extends BoundFormat<PairExample> {
  /** The id that opens an answer. */
  assistantId: number
}

const FEWEST_TOKENS = 10
const MARKER = rule('a string that is not blank', (value) => typeof value === 'string' && !isBlank(value))

const NO_PROMPT: RowFault = {
  code: 'row-skipped',
  what: 'skipped, for want of a prompt',
  cause: 'The prompt is empty or in no column of its own, and the trainer drops such a row in silence.',
  fix: "Fill it in, or name its column. If the sides begin with the user's turn, give repeatPrompt: false.",
}
const NO_SIDE: RowFault = {
  code: 'row-skipped',
  what: 'skipped, for want of an answer',
  cause: 'One side is empty, and the trainer drops such a row in silence.',
  fix: 'Fill it in, or drop the row.',
}
const TOO_SHORT: RowFault = {
  code: 'row-skipped',
  what: `skipped, with a side of under ${FEWEST_TOKENS} tokens`,
  cause: 'The trainer drops such a row in silence. The side may hold only roles that have no marker.',
  fix: 'Give each side an assistant turn, or drop the row.',
}
const ROLE_DROPPED: RowFault = {
  code: 'role-dropped',
  what: 'with a message that the model never sees',
  cause: 'markerChat has markers for the user and the assistant only, and drops every other role.',
  fix: 'Fold that text into the user turn, or use a format that has the role.',
}
const PROMPT_REPEATED: RowFault = {
  code: 'prompt-duplicated',
  what: 'with the prompt twice',
  cause: "The trainer writes the prompt before each side, but these sides already begin with the user's turn.",
  fix: 'Write the prompt only where a side lacks it, as markerChat({ repeatPrompt: false }) does, or keep only the answer in each side.',
}

/** Preference pairs as turns between literal markers, as in DPO training on UltraFeedback. */
export function markerChat(options: MarkerChatOptions = {}): PromptFormat<PairExample> {
  checkOptions('markerChat', options, {
    maxLength: wholeFrom(1),
    user: MARKER,
    assistant: MARKER,
    end: MARKER,
    repeatPrompt: is.boolean,
  })
  const { maxLength = 2048, repeatPrompt = true } = options
  const { user = '<|user|>\n', assistant = '<|assistant|>\n', end = '\n<|end|>\n' } = options
  const markers = { user, assistant, end }
  const tokens = tokensOf(markers)
  if (tokens.some((token, i) => tokens.some((other, j) => i !== j && other.includes(token))))
    throw new UsageError('markerChat: user, assistant and end must differ, and none may be part of another.')

  return createFormat('markerChat', options, async (own): Promise<MarkerFormat> => {
    const tokenizer = await withSpecialTokens('markerChat', own, tokens)
    const layout = await encodeMarkers(tokenizer, markers)
    return {
      tokenizer,
      maxLength,
      trainOn: 'completion',
      assistantId: layout.assistantId,
      async make(entries, context) {
        const drafts = entries.map((entry) => draft(asPair(entry).value, repeatPrompt))
        const texts = drafts.map(({ sides }) => sides.map((turns) => writeTurns(turns, markers)))
        const ids = await encodeRows(tokenizer, entries, (_, i) => texts[i]!, requestOf(context))
        return drafts.map(({ sides, skip, remarks }, i) => {
          if (skip) return skipped(skip)
          const [chosen, rejected] = sides.map((turns, side) =>
            cutSide(turns, texts[i]![side]!, ids[i]![side]!, layout, maxLength),
          ) as [Example, Example]
          if (Math.min(chosen.ids.length, rejected.ids.length) < FEWEST_TOKENS) return skipped(TOO_SHORT)
          return { example: masked(chosen, rejected, layout), remarks }
        })
      },
      collate(examples, { padId = 0, side = 'right' }) {
        const padded = (key: 'chosen' | 'rejected'): number[][] => {
          const rows = examples.map((example) => example[key].ids)
          return padRows(rows, padId, side)
        }
        return {
          chosen_ids: padded('chosen'),
          rejected_ids: padded('rejected'),
          prompt_lens: examples.map(({ promptLength }) => promptLength),
        }
      },
    }
  })
}

interface Draft {
  /** Chosen, then rejected. */
  sides: Turn[][]
  remarks: Remark[]
  skip?: RowFault
}

function draft(pair: PreferencePair, repeatPrompt: boolean): Draft {
  const asked = asMessages(pair.prompt, 'user')
  const given = [pair.chosen, pair.rejected].map((side) => asMessages(side, 'assistant'))
  const [prompt, own] = [turnsOf(asked), given.map(turnsOf)]
  const needsPrompt = own.map((turns) => repeatPrompt || turns[0]?.role !== 'user')
  const skip = (fault: RowFault): Draft => ({ sides: [[], []], remarks: [], skip: fault })
  if (given.some(({ length }) => length === 0)) return skip(NO_SIDE)
  if (needsPrompt.includes(true) && prompt.every(({ text }) => text === '')) return skip(NO_PROMPT)

  const remarks: Remark[] = []
  const dropped = [asked, ...given].flat().find(({ role }) => role !== 'user' && role !== 'assistant')
  if (dropped)
    remarks.push({ fault: ROLE_DROPPED, evidence: { role: quote(dropped.role), text: quote(textOf(dropped)) } })
  const repeats = (turns: Turn[]): boolean =>
    turns[0]?.role === 'user' && turns.some(({ role, text }) => role === 'user' && text === prompt[0]!.text)
  if (repeatPrompt && own.some(repeats))
    remarks.push({ fault: PROMPT_REPEATED, evidence: { prompt: quote(prompt[0]!.text) } })
  return { sides: own.map((turns, i) => (needsPrompt[i] ? [...prompt, ...turns] : turns)), remarks }
}

function turnsOf(messages: Message[]): Turn[] {
  return messages.flatMap((message) =>
    message.role === 'user' || message.role === 'assistant' ? { role: message.role, text: strip(textOf(message)) } : [],
  )
}

function cutSide(turns: Turn[], text: string, ids: number[], layout: MarkerIds, maxLength: number): Example {
  const whole = { ids, lossMask: [], text, parts: findParts(turns, ids, layout) }
  return cutExample(whole, 0, maxLength + 1, ids.length - 1)
}

/** The trainer looks for the marker after the cut, in the chosen side only, and takes one token to follow it. */
function masked(chosen: Example, rejected: Example, { assistantId }: MarkerIds): PairExample {
  const marker = chosen.ids.indexOf(assistantId)
  const promptLength = marker === -1 ? 0 : marker + 2
  const mask = (side: Example): Example => ({
    ...side,
    lossMask: side.ids.map((_, i) => Number(i > 0 && i >= promptLength)),
  })
  return { chosen: mask(chosen), rejected: mask(rejected), promptLength }
}

function skipped(fault: RowFault): FormattedRow<PairExample> {
  return { example: skippedPair(fault.what), skip: { fault } }
}

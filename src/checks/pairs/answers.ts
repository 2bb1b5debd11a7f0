// Single answers with a label, at each stage: as rows, as examples and in a trainer's tensors.
import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { strip } from '../../core/text.js'
import { reasoningOf, showsNothing, textOf, type Message } from '../../data/messages.js'
import { holdsPrompt } from '../../data/pair-sides.js'
import { isPlainAnswer, turnsOf, type LabelledAnswer } from '../../data/unpaired.js'
import type { Example, Remark } from '../../formats/example.js'
import { Ids } from '../common/hash.js'
import { isOnlyMarkup } from './blank.js'
import { findRepeatedTurn, hasEmptyAnswer } from './examples.js'
import { EMPTY_SIDE, EMPTY_PROMPT, INVALID_LABEL, LENGTH_ZERO, PROMPT_TWICE, type JudgedAnswer } from './faults.js'
import type { TokenAnswer } from './layouts.js'
import { beginsWith, hasAnswer } from './raw.js'
import { findRepeatedStart, looksCut, promptTwice, show, type PairContext } from './tokens.js'

export function judgeRawAnswer(answer: LabelledAnswer): JudgedAnswer {
  const [prompt, own] = turnsOf(answer)
  const isPlain = isPlainAnswer(answer)
  const remarks = checkLabel(answer.label)
  if (!hasAnswer(own)) remarks.push({ fault: EMPTY_SIDE })
  if (isPlain && showsNothing(answer.prompt)) remarks.push({ fault: EMPTY_PROMPT })
  if (beginsWith(own, prompt)) remarks.push({ fault: PROMPT_TWICE, evidence: { again: quote(textOf(own[0]!)) } })
  const said = (message: Message): unknown => [
    message.role,
    typeof message.content === 'string' ? strip(message.content) : message.content,
    message.tool_calls,
    reasoningOf(message),
  ]
  return {
    remarks,
    label: answer.label,
    content: [answer.system, answer.tools, answer.variables, [...prompt, ...own].map(said)],
    echoed: isPlain && holdsPrompt(answer.prompt, [answer.completion]) ? answer.prompt : undefined,
  }
}

export async function judgeExampleAnswer(example: Example, known: PairContext): Promise<JudgedAnswer> {
  const { ids, label = null, cut } = example
  const remarks = [
    (await hasEmptyAnswer(example, [], known)) ? { fault: EMPTY_SIDE } : undefined,
    promptTwice(known, ids, findRepeatedTurn(example)),
  ]
  return {
    remarks: [...checkLabel(label), ...remarks.filter((remark) => remark !== undefined)],
    label,
    content: new Ids(ids),
    isCut: cut !== undefined,
  }
}

export async function judgeTokenAnswer(answer: TokenAnswer, label: unknown, known: PairContext): Promise<JudgedAnswer> {
  const { ids, promptLength } = answer
  const { limit = Infinity, maxLength = Infinity, tokenizer } = known
  const own = ids.slice(promptLength)
  const isEmpty = ids.length < limit && (own.length === 0 || (await isOnlyMarkup(own, [], tokenizer)))
  const remarks = [
    isEmpty ? { fault: EMPTY_SIDE } : undefined,
    promptLength === 0 ? { fault: LENGTH_ZERO, position: 0, evidence: { trained: show(known, ids, 0) } } : undefined,
    promptTwice(known, ids, findRepeatedStart(ids, promptLength, known)),
  ]
  return {
    remarks: [...checkLabel(label), ...remarks.filter((remark) => remark !== undefined)],
    label,
    content: new Ids(ids.slice(0, maxLength)),
    isCut: ids.length >= limit || looksCut(ids, known),
  }
}

function checkLabel(label: unknown): Remark[] {
  if (typeof label === 'boolean') return []
  if (label === null) return [{ fault: INVALID_LABEL, note: 'it has none' }]
  const note = typeof label === 'string' ? 'it is text' : undefined
  return [{ fault: INVALID_LABEL, note, evidence: { label: showValue(label) } }]
}

// Markup in a message that no parser of answers would accept, or that belongs to a template.
import { isRecord } from '../../core/values.js'
import { tryParse } from '../../io/text/json-value.js'
import { firstUse, isMention } from './quoted.js'

const REASONING_TAGS = new Map([
  ...['think', 'thinking', 'thought', 'reasoning', 'seed:think', 'answer'].map(
    (name) => [`<${name}>`, `</${name}>`] as const,
  ),
  ['<|begin_of_thought|>', '<|end_of_thought|>'],
  ['<|begin_of_solution|>', '<|end_of_solution|>'],
  ['[THINK]', '[/THINK]'],
])
const OPENING =
  /(?<=^|[\n>\].!?。])[ \t]*(<(?:think(?:ing)?|thought|reasoning|seed:think|answer|\|begin_of_(?:thought|solution)\|)>|\[THINK\])/g

const ANY_TAG = /<(?:think|thought|reasoning|seed:|answer>|\|begin_of|tool_call|function_call|TOOLCALL)|\[THINK\]/

/** Whether it is worth looking for faults of reasoning and of calls. */
export function hasTags(text: string): boolean {
  return ANY_TAG.test(text)
}

/** Where a block of reasoning, or the answer's block after it, opens and does not close. */
export function findUnclosed(text: string): number | undefined {
  const ends = new Map<string, number>()
  let before: RegExpExecArray | undefined
  const unclosed = firstUse(text, OPENING, (match) => {
    const tag = match[1]!
    if (!ends.has(tag)) ends.set(tag, text.lastIndexOf(REASONING_TAGS.get(tag)!))
    // A template's prefill and the model's own tag may both have been kept.
    const isDoubled = before?.[1] === tag && text.slice(before.index + before[0].length, match.index).trim() === ''
    before = match
    return isDoubled || ends.get(tag)! < match.index
  })
  // At the very start it is no mention, even of `<think> first I`.
  const first = /^\s*(<[\w:|]+>|\[THINK\])(?! (tag|token|is|and|block|element)s?\b)/.exec(text)?.[1] ?? ''
  return REASONING_TAGS.has(first) && !text.includes(REASONING_TAGS.get(first)!) ? 0 : unclosed?.index
}

/** Where the answer starts, after the reasoning that a text opens with. 0 if it has none. */
export function endOfReasoning(text: string): number {
  const end = text.startsWith('<think>') ? text.indexOf('</think>') : -1
  return end === -1 ? 0 : end + '</think>'.length
}

/** Where reasoning is closed a second time. */
export function findSecondClose(text: string): number | undefined {
  const start = endOfReasoning(text)
  if (start === 0 || text.includes('<think>', 1)) return undefined
  const { index } = firstUse(text, /<\/think>/g, (match) => match.index >= start) ?? {}
  return index !== undefined && isMention(text, start - '</think>'.length, start) ? undefined : index
}

const ONLY_REASONING = /^\s*<(think|thinking)>/

/** Whether the reasoning is closed, and nothing follows it. */
export function endsWithReasoning(text: string): boolean {
  const name = ONLY_REASONING.exec(text)?.[1]
  return (
    name !== undefined &&
    text.trimEnd().endsWith(`</${name}>`) &&
    text.indexOf(`</${name}>`) === text.lastIndexOf(`</${name}>`)
  )
}

const CALL_TAG = /<(tool_call|function_call|TOOLCALL)>(?!\s*(?:\.\.\.|…)?\s*<\/\1> \p{Ll})/gu
/** Qwen3-Coder and GLM write their calls as tags. */
const CALL_IN_TAGS = /^\s*(<(function|invoke|name)\b|[\w.-]+\s*(<arg_key>|$))/

/** Where a call that is written into the text is cut off, or is not JSON. */
export function findBrokenCall(text: string): number | undefined {
  let checkedUpTo = 0
  return firstUse(text, CALL_TAG, ({ index, 0: tag, 1: name }) => {
    if (index < checkedUpTo) return false
    const end = text.indexOf(`</${name}>`, index)
    if (end === -1) return true
    const call = text.slice(index + tag.length, end)
    const parsed = tryParse(call)
    const isSound = isRecord(parsed) || Array.isArray(parsed) || CALL_IN_TAGS.test(call)
    if (isSound) checkedUpTo = end
    return !isSound
  })?.index
}

const TURN_MARKER =
  /<\|(?:im_start|im_end|im_sep|eot_id|eom_id|eot|start_header_id|end_header_id|header_start|begin_of_text|end_of_text|endoftext|end_of_turn|user|assistant|system|end|start|channel|return|(?:START|END)_OF_TURN_TOKEN)\|>|<｜(?:User|Assistant|(?:begin|end)▁of▁sentence)｜>|<(?:start|end)_of_turn>|\[\/?INST\]|<<\/?SYS>>|### (?:Human|Assistant):|(?:<\/s>|<eos>)(?=\s*$)/g

/** A marker by which some model's template opens or ends a turn. Those in `own` are left to another check. */
export function findTurnMarker(
  text: string,
  own: (marker: string) => boolean,
  asked: () => string,
): number | undefined {
  // In HTML, <s> strikes through.
  const isHtml = (): boolean => text.includes('<s>', 1) || (text.startsWith('<s>') && /html/i.test(asked()))
  return firstUse(text, TURN_MARKER, ([marker]) => !own(marker) && (marker !== '</s>' || !isHtml()))?.index
}

const STARTS_PRINTED = /^\s*(?:[[{]|\w{9,21}\()/
const PRINTED_BY_PYTHON =
  /^\s*(?:\[?\{'(?:type': '(?:(?:input_|output_)?text|image(?:_url)?)', '(?:text|image_url|image|value)'|role': '(?:user|assistant|system)', 'content'|content': [^]{0,2000}'role': '(?:user|assistant|system)'\}|text': [^]{0,2000}'type': '(?:input_|output_)?text'\})|\[?(?:TextBlock|ContentBlock|ChatCompletionMessage|ChatCompletion|AIMessage)\(\w+=)/
const PRINTED_AS_JSON =
  /^\s*\[\s*\{\s*"(?:type": ?"(?:input_|output_)?text",\s*"text"|text": ?"[^]{0,2000}"type": ?"(?:input_|output_)?text"\s*\})/

/** Whether a text is a list of parts or of messages, as `str()` or `json.dumps` prints one. */
export function isPrintedParts(text: string, asked: () => string): boolean {
  if (!STARTS_PRINTED.test(text) || !/[\])}]\s*$/.test(text.slice(-8))) return false
  return PRINTED_BY_PYTHON.test(text) || (PRINTED_AS_JSON.test(text) && !/json/i.test(asked()))
}

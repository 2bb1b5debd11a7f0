import type { RunContext } from '../../core/context.js'
import type { Feed } from '../../core/feed.js'
import { firstDifference } from '../../core/text.js'
import { textOf, type Message } from '../../data/messages.js'
import type { Prompt } from '../../data/prompts.js'
import { WORD, Words } from '../common/words.js'

/** The whole sentences that most prompts have before and after their question, such as "Let's think step by step." */
export interface Frame {
  before: string
  after: string
}

const FEWEST_PROMPTS = 3
const SENTENCE_END = /[.?!:](?=\s)|[。？！：\n]/g

/** From the first rows. */
export async function learnFrame(prompts: Feed<Prompt>, context: RunContext): Promise<Frame> {
  for await (const chunk of prompts.read(context)) return frameOf(chunk.map(({ value }) => value.messages))
  return frameOf([])
}

export function frameOf(prompts: readonly Message[][]): Frame {
  const asked = prompts.flatMap((messages) => messages.findLast(({ role }) => role === 'user') ?? [])
  const texts = [...new Set(asked.map(textOf))]
  const [start, end] = [commonStart(texts), reversed(commonStart(texts.map(reversed)))]
  const endsIn = (text: string): number[] => Array.from(text.matchAll(SENTENCE_END), ({ index }) => index + 1)
  const opensSentence = /^(\n|\s+\p{Lu})/u.test(end)
  return {
    before: start.slice(0, endsIn(start).at(-1) ?? 0),
    after: opensSentence ? end : end.slice(endsIn(end)[0] ?? end.length),
  }
}

const reversed = (text: string): string => Array.from(text).reverse().join('')

/** The longest start that half of the texts have. */
function commonStart(texts: string[]): string {
  const [sorted, count] = [texts.toSorted(), Math.max(FEWEST_PROMPTS, Math.ceil(texts.length / 2))]
  const starts = sorted.slice(count - 1).map((last, i) => last.slice(0, firstDifference(sorted[i]!, last)[0]))
  return starts.reduce((longest, start) => (start.length > longest.length ? start : longest), '')
}

const words = new Words()
/** A shorter question matches nothing by itself, so it keeps its frame. */
const LEAST_QUESTION = 3 * WORD

export function withoutFrame(text: string, { before, after }: Frame): string {
  const inner = text.slice(
    text.startsWith(before) ? before.length : 0,
    text.endsWith(after) ? text.length - after.length : undefined,
  )
  return inner.length < text.length && words.read(inner).size >= LEAST_QUESTION ? inner : text
}

import type { RunContext } from '../../core/context.js'
import { figure, plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { textOf } from '../../data/messages.js'
import { contextLengthOf } from '../../tokenizers/context-length.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { lengthHistogram, percentilesOf } from '../views/histogram.js'
import { DOUBLE_BOS, FILLS_MODEL, OVER_LIMIT } from './faults.js'
import { createRule, type PromptRule } from './rule.js'

/** By `maxLength`, or else by the model's own limit, which must leave room for one token of an answer. */
export async function lengthRule(
  tokenizer: LoadedTokenizer,
  maxLength: number | undefined,
  context: RunContext,
): Promise<PromptRule> {
  const ofModel = maxLength === undefined ? await contextLengthOf(tokenizer) : undefined
  const limit = maxLength ?? (ofModel ? ofModel.tokens - 1 : Infinity)
  const { bos } = tokenizer.special
  return createRule({
    start: () => new Map<number, number>(),
    add(lengths, { value: { messages, isPlainText }, ids }, { flag }) {
      if (!ids) return
      lengths.set(ids.length, (lengths.get(ids.length) ?? 0) + 1)
      if (isPlainText && bos !== undefined && ids[0] === bos && ids[1] === bos) flag(DOUBLE_BOS)
      if (ids.length <= limit) return
      flag(ofModel ? FILLS_MODEL : OVER_LIMIT, () => ({
        note: `needs ${plural(ids.length, 'token')}, and the limit is ${figure(ofModel?.tokens ?? limit)}`,
        evidence: { prompt: quote(messages.length > 0 ? textOf(messages.at(-1)!) : '') },
      }))
    },
    finish(lengths) {
      const expected = ofModel
        ? `fewer tokens than the model's ${figure(ofModel.tokens)} (${ofModel.source})`
        : `at most ${plural(limit, 'token')}`
      if (lengths.size === 0) return { expected }
      context.views?.push(lengthHistogram(lengths, limit))
      const lengthAt = percentilesOf(lengths)
      const [p50, p90, p99, max] = [lengthAt(0.5), lengthAt(0.9), lengthAt(0.99), lengthAt(1)]
      const spread = `Half of the prompts need up to ${plural(p50, 'token')}, 99% up to ${figure(p99)}, and the longest ${figure(max)}.`
      if (maxLength !== undefined || ofModel)
        return { expected, metrics: { lengths: { p50, p90, p99, max } }, notes: [spread] }
      return {
        notApplicable: `No limit is known: there is no maxLength, and ${tokenizer.name} states none. ${spread}`,
        fix: "Give your trainer's limit for prompts as maxLength.",
      }
    },
  })
}

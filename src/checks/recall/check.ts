import { figure, figureBeside, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { finding, type Advice } from '../../core/report.js'
import { Tally, type Describe } from '../../core/tally.js'
import { strip } from '../../core/text.js'
import { holdsAnswer, isEmptyNeighbor } from '../../data/answer-match.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { asAnswered } from '../../data/questions.js'
import { rowsOf } from '../../data/rows.js'
import { warnOfClassLater } from '../../tokenizers/class-difference.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { createFold, type Check } from '../check.js'
import { judgeLimit } from '../common/limit.js'
import { NeighborLengths } from './neighbor-lengths.js'

export interface RecallOptions extends GroupOptions {
  /** How many of each question's neighbors count. Default: 1. `Infinity` is all. */
  k?: number
  /** Also measure those neighbors in tokens. */
  tokenizer?: EncoderDecoder
}

export const toHaveAnswerRecallAbove: Check<[ratio: number], RecallOptions> = {
  name: 'toHaveAnswerRecallAbove',
  subject: 'questions',
  parameters: { ratio: is.share },
  options: { k: is.countOrAll, tokenizer: is.checkedLater, ...GROUP_RULES },
  plan({ name, subject, options, context }, ratio) {
    const tokenizer = optionalTokenizer(name, options)
    const { k = 1 } = options
    if (tokenizer) warnOfClassLater(tokenizer, context)
    const lengths = tokenizer && new NeighborLengths(tokenizer, context.signal)
    return createFold({
      feed: rowsOf(name, subject),
      noun: 'question',
      unit: 'question',
      start: () => ({ missed: new Tally(), later: 0, empty: 0 }),
      add(state, entry, { count, offer }) {
        const { question, answers, neighbors } = asAnswered(entry)
        const rank = neighbors.findIndex((neighbor) => holdsAnswer(neighbor, answers))
        const found = rank !== -1 && rank < k
        count('found', Number(found))
        if (!found) {
          const isEmpty = neighbors.every(isEmptyNeighbor)
          if (rank !== -1) state.later++
          else if (isEmpty) state.empty++
          const describe: Describe = () => ({
            note: rank !== -1 ? `it would take k: ${rank + 1}` : isEmpty ? 'it has no passage' : 'no neighbor holds it',
            evidence: { question: quote(question), answer: quote(strip(answers[0]!)) },
          })
          state.missed.add(entry.location, describe)
          offer('answer-recall', describe)
        }
        return lengths?.add(neighbors.slice(0, k), entry.location)
      },
      async finish({ missed, later, empty }, { checked, groups }) {
        const found = checked - missed.count
        const recall = found / checked
        const statistics = await lengths?.finish()
        const where =
          k === Infinity ? 'any neighbor' : k === 1 ? 'the first neighbor' : `the first ${figure(k)} neighbors`
        const summary = `${figure(missed.count)} of ${plural(checked, 'question')} without an answer in ${where}`
        const parts = {
          summary,
          cases: missed.cases,
          places: missed.places.stretches,
          ...adviceOn(missed.count, later, empty),
        }
        return {
          groups: groups.finish(({ rows, found }) => ({ questions: rows!, found: found!, recall: found! / rows! })),
          expected: `an answer in ${where} for a share above ${figureBeside(ratio, recall, 1)}`,
          measured: `recall ${figureBeside(recall, ratio)}: ${figure(found)} of ${plural(checked, 'question')}`,
          ...statistics,
          metrics: {
            recall,
            found,
            questions: checked,
            foundLater: later,
            withoutPassage: empty,
            ...statistics?.metrics,
          },
          findings: judgeLimit<'found' | 'rows'>(context, groups.finish(), {
            holds: recall > ratio,
            findings: [finding('answer-recall', parts)],
            broken: `recall is not above ${ratio}`,
            breachOf: (own) => own.found / own.rows <= ratio && figureBeside(own.found / own.rows, ratio),
          }),
        }
      },
    })
  },
}

/** For the commonest kind of miss. */
function adviceOn(missed: number, later: number, empty: number): Advice {
  const absent = missed - later - empty
  if (missed === 0) return { cause: 'No share is above 1.', fix: 'Give a ratio just under 1, such as 0.999.' }
  if (empty >= Math.max(later, absent)) {
    return {
      cause: `There is no passage at all for ${figure(empty)} of them.`,
      fix: "Tell questions() where the passages are: { neighborSource: 'retrieved' }, or { context: 'column' }.",
    }
  }
  if (later >= absent) {
    return {
      cause: `For ${figure(later)} of them a later neighbor holds the answer, so the ranking is at fault.`,
      fix: "Rerank the neighbors, or raise k together with the format's neighborCount.",
    }
  }
  return {
    cause: `For ${figure(absent)} of them no neighbor holds the answer: the retriever missed it, or it is worded differently.`,
    fix: 'Check that the passages belong to these rows and that the index covers them. List other wordings in answers.',
  }
}

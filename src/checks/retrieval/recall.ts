import type { RunContext } from '../../core/context.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { figure, figureBeside, plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { createReport, finding, Tally, type Advice, type CheckReport } from '../../core/report.js'
import { strip } from '../../core/text.js'
import { holdsAnswer, isEmptyNeighbor } from '../../prompts/answer-match.js'
import { asAnswered } from '../../prompts/questions.js'
import { Groups } from '../../sources/groups.js'
import { warnOfClassLater } from '../../tokenizers/class-difference.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { NeighborLengths } from './neighbor-lengths.js'

export async function checkAnswerRecall(
  feed: Feed<unknown>,
  ratio: number,
  { k, tokenizer }: { k: number; tokenizer: LoadedTokenizer | undefined },
  context: RunContext,
): Promise<CheckReport> {
  const groups = new Groups(context.groupBy, 'questions')
  if (tokenizer) warnOfClassLater(tokenizer, context)
  const lengths = tokenizer && new NeighborLengths(tokenizer, context.signal)
  const missed = new Tally()
  let [checked, later, empty] = [0, 0, 0]
  for await (const chunk of readForCheck(feed, 'question', context)) {
    for (const entry of chunk) {
      const { question, answers, neighbors } = asAnswered(entry)
      const { location } = entry
      checked++
      const rank = neighbors.findIndex((neighbor) => holdsAnswer(neighbor, answers))
      const found = rank !== -1 && rank < k
      groups.count(groups.add(entry), 'found', Number(found))
      if (lengths) await lengths.add(neighbors.slice(0, k), location)
      if (found) continue
      const isEmpty = neighbors.every(isEmptyNeighbor)
      if (rank !== -1) later++
      else if (isEmpty) empty++
      missed.add(() => ({
        location,
        note: rank !== -1 ? `it would take k: ${rank + 1}` : isEmpty ? 'it has no passage' : 'no neighbor holds it',
        evidence: { question: quote(question), answer: quote(strip(answers[0]!)) },
      }))
    }
  }

  const found = checked - missed.count
  const recall = found / checked
  const grouping = groups.finish()
  for (const { figures } of grouping?.groups ?? []) figures.recall = figures.found! / figures.questions!
  const statistics = await lengths?.finish()
  const where = k === Infinity ? 'any neighbor' : k === 1 ? 'the first neighbor' : `the first ${figure(k)} neighbors`
  const summary = `${figure(missed.count)} of ${plural(checked, 'question')} without an answer in ${where}`
  const advice = adviceOn(missed.count, later, empty)
  return createReport({
    check: 'toHaveAnswerRecallAbove',
    checked,
    read: `${plural(checked, 'question')} from ${feed.description}`,
    groups: grouping,
    expected: `an answer in ${where} for a share above ${figureBeside(ratio, recall, 1)}`,
    measured: `recall ${figureBeside(recall, ratio)}: ${figure(found)} of ${plural(checked, 'question')}`,
    ...statistics,
    metrics: { recall, found, questions: checked, foundLater: later, withoutPassage: empty, ...statistics?.metrics },
    findings: recall > ratio ? [] : [finding('answer-recall', { summary, cases: missed.cases, ...advice })],
  })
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

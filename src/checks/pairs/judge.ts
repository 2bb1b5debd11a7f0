import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError, NotApplicable, UsageError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { needWhole } from '../../core/part.js'
import { labelColumn, readLabel } from '../../data/labels.js'
import { preferenceReader } from '../../data/pairs.js'
import { isLabelled } from '../../data/preferences.js'
import { isAnyExample, isPairExample } from '../../formats/example.js'
import { judgeExampleAnswer, judgeRawAnswer, judgeTokenAnswer } from './answers.js'
import { judgeExample } from './examples.js'
import type { JudgedAnswer, JudgedPair } from './faults.js'
import { readTokenAnswers, readTokenPairs } from './layouts.js'
import { judgeRaw } from './raw.js'
import { judgeTokens } from './tensors.js'
import { hasEnding, type PairContext } from './tokens.js'

export type Skipped = { location: Location; skipped: string }
type Outcome = Skipped | { location: Location; judged: JudgedPair | JudgedAnswer }

/** Judges the pairs or the labelled answers in each item of one source: a raw row, an example, a prepared row or a batch. */
export function createJudge(known: PairContext, context: RunContext): (entry: Entry<unknown>) => Promise<Outcome[]> {
  const readRow = preferenceReader({}, context)
  let hasLabels = false
  let hasEndings = false
  function beside(sequences: { ids: number[] }[]): PairContext {
    needWhole(context, 'rows of token ids are judged by those before them')
    hasEndings ||= sequences.some(({ ids }) => hasEnding(ids, known))
    return hasEndings
      ? { ...known, longest: sequences.reduce((most, { ids }) => Math.max(most, ids.length), 1) }
      : known
  }
  return async (entry) => {
    const { value, location, row = {} } = entry
    if (isAnyExample(value)) {
      if (value.skipped !== undefined) return [{ location, skipped: value.skipped }]
      if (isPairExample(value)) return [{ location, judged: await judgeExample(value, known) }]
      hasLabels ||= 'label' in value || labelColumn(row) !== undefined
      if (hasLabels) return [{ location, judged: await judgeExampleAnswer(value, known) }]
      needWhole(context, 'a part starts with an example that has no label')
      throw new InputError('This example has one side, and is no pair.', {
        location,
        fix: 'Tokenize preferencePairs(source), with a format that makes pairs.',
      })
    }
    const answers = readTokenAnswers(entry, known.padId)
    if (answers) {
      const inBatch = beside(answers)
      return Promise.all(
        answers.map(async (answer) => ({
          location: answer.location,
          judged: await judgeTokenAnswer(answer, readLabel(answer.label, location), inBatch),
        })),
      )
    }
    const pairs = readTokenPairs(entry, known.padId, known.isMatched ? NotApplicable : InputError)
    if (pairs) {
      if (pairs[0]?.stored && known.assistantId === undefined)
        context.notes.add(
          'A prompt length that is too small, but not 0, cannot be seen without the option assistantId.',
        )
      const inBatch = beside(pairs.flatMap(({ chosen, rejected }) => [chosen, rejected]))
      return Promise.all(
        pairs.map(async (pair) => ({ location: pair.location, judged: await judgeTokens(pair, inBatch) })),
      )
    }
    if (known.maxLength !== undefined) {
      throw new UsageError(
        `toBeValidPreferencePairs: maxLength counts tokens, but these pairs are text. Check tokenize(pairs, …).`,
      )
    }
    const preference = readRow(entry).value
    return [{ location, judged: isLabelled(preference) ? judgeRawAnswer(preference) : judgeRaw(preference) }]
  }
}

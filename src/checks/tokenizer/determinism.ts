import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { figure, plural } from '../../core/numbers.js'
import { createReport, type CheckReport, type Finding, type Tally } from '../../core/report.js'
import { DROPOUT_FIX } from '../../tokenizers/statistics/metrics.js'
import { encodeRepeatedly } from '../../tokenizers/statistics/repeats.js'
import { partsOf } from '../../tokenizers/tokenizer.js'
import { readBy, type OnText } from './subject.js'

const DEFAULT_REPEATS = 3
const FIRST_PART = 128 * 1024

/**
 * A tokenizer file without dropout gives the reference engine no source of chance, so unless `repeats` is given, a
 * first part is repeated to confirm that. Any other tokenizer is repeated on every document.
 */
export async function checkDeterminism(
  on: OnText,
  given: number | undefined,
  context: RunContext,
): Promise<CheckReport> {
  const repeats = given ?? DEFAULT_REPEATS
  const byteLimit = given === undefined && partsOf(on.tokenizer).engine.deterministic ? FIRST_PART : Infinity
  const { documents, repeated, bytes, unstable } = await encodeRepeatedly(
    on.tokenizer,
    on.text,
    { repeats, byteLimit },
    context,
  )
  if (bytes === 0) throw new InputError(`There is nothing to check: the documents of ${on.text.description} are empty.`)
  return createReport({
    check: 'toEncodeDeterministically',
    ...readBy(on, documents),
    checked: repeated,
    expected: `the same ids on each of ${repeats} encodes`,
    measured: `${figure(unstable.count)} of ${plural(repeated, 'document')} differed`,
    metrics: { documents, repeated, repeats, differing: unstable.count },
    notes:
      repeated < documents
        ? [
            `The tokenizer's file has no dropout, so only the first ${figure(repeated)} were repeated. Give repeats to repeat all.`,
          ]
        : [],
    findings: nonDeterministic(unstable),
  })
}

export function nonDeterministic(unstable: Tally): Finding[] {
  return unstable.findings('non-deterministic', {
    summary: `${plural(unstable.count, 'document')} got other ids on a repeat`,
    cause: 'The tokenizer samples its splits, or keeps state between calls.',
    fix: DROPOUT_FIX,
  })
}

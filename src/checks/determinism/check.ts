import { InputError } from '../../core/errors.js'
import { figure, plural } from '../../core/numbers.js'
import { is, wholeFrom } from '../../core/options.js'
import { finding, type Found } from '../../core/report.js'
import { DROPOUT_FIX, encodeRepeatedly, instability, type Repeats } from '../../tokenizers/statistics/repeats.js'
import { partsOf } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { onText, readBy } from '../common/on-text.js'

const DEFAULT_REPEATS = 3
const FIRST_PART = 128 * 1024

export interface DeterminismOptions {
  /** Encode every document this many times. Without it: 3 times, and of a file without dropout only a first part. */
  repeats?: number
}

/**
 * A tokenizer file without dropout gives the reference engine no source of chance, so unless `repeats` is given, a
 * first part is repeated to confirm that. Any other tokenizer is repeated on every document.
 */
export const toEncodeDeterministically: Check<[text: unknown], DeterminismOptions> = {
  name: 'toEncodeDeterministically',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater },
  options: { repeats: wholeFrom(2) },
  async plan({ name, subject, options: { repeats: given }, context }, text) {
    const on = onText(name, subject, text)
    const repeats = given ?? DEFAULT_REPEATS
    const byteLimit = given === undefined && partsOf(on.tokenizer).engine.deterministic ? FIRST_PART : Infinity
    const found = await encodeRepeatedly(on.tokenizer, on.text, { repeats, byteLimit }, context)
    const { documents, bytes, stoppedEarly, unstable } = found
    if (bytes === 0)
      throw new InputError(`There is nothing to check: the documents of ${on.text.description} are empty.`)
    return {
      ...readBy(on, documents),
      expected: `the same ids on each of ${repeats} encodes`,
      measured: `${figure(unstable.count)} of ${plural(documents, 'document')} differed`,
      metrics: { documents, repeats, differing: unstable.count },
      notes: stoppedEarly
        ? [
            `The tokenizer's file has no dropout, so only a first part of the text was read. Give repeats to repeat all.`,
          ]
        : [],
      findings: nonDeterministic(found),
    }
  },
}

export function nonDeterministic(repeats: Repeats): Found[] {
  const summary = instability(repeats)
  if (summary === undefined) return []
  const { count, cases, places } = repeats.unstable
  const cause = 'The tokenizer samples its splits, or keeps state between calls.'
  return [
    finding('non-deterministic', {
      count: count || repeats.documents,
      cases,
      places: places.stretches,
      summary,
      cause,
      fix: DROPOUT_FIX,
    }),
  ]
}

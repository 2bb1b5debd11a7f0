import { ComparedPart } from '../../checks/common/compared-part.js'
import { toBeDisjointFrom } from '../../checks/disjoint/check.js'
import { withNearAsWarning } from '../../checks/duplicates/check.js'
import type { Handle } from '../../core/handle.js'
import { toJson } from '../../core/values.js'
import { isUnpaired } from '../../data/labels.js'
import { invoke } from '../../run/check.js'
import { datasetSuite } from '../../suites/dataset.js'
import { splitOf, type DataSet } from '../identify.js'
import { needsContent, suiteOf, type Job } from '../suites/shared.js'
import { namedHeldOut } from './held-out.js'

/** From which two rows are near duplicates. */
const SIMILARITY = 0.8
/** More words than a row has, so that no run of them counts. */
const NO_RUN = 1_000_000

function isTrainedOn(set: DataSet): boolean {
  return (splitOf(set) ?? 'train') === 'train'
}

/** The order in which `createContract` must get the sets. */
export function trainedOnLast(sets: DataSet[]): DataSet[] {
  return sets.toSorted((a, b) => Number(isTrainedOn(a)) - Number(isTrainedOn(b)))
}

/** What `check` asks of rows of any kind: clean text, no repeats, and nothing that is held out. */
export function createContract(): Job['contract'] {
  const otherSplits: Handle<unknown>[] = []
  // Sound splits of one benchmark share phrases and whole questions, so only a whole row is a leak between them.
  const part = new ComparedPart(undefined)
  const by = (value: unknown): string => (typeof value === 'string' ? value : toJson(part.of({ value, location: {} })))

  return async ({ flags, survey }, sample, tokenizer) => {
    const { set, title, handle, hasText, examples } = sample
    const data = examples ?? handle
    if (!hasText) survey.say('These rows hold no text, so only their repeats are tested.')
    // Unpaired preferences give one prompt several answers, which a long prompt makes alike.
    const similarity = isUnpaired(set.first) ? undefined : SIMILARITY
    const checks = {
      ...(hasText ? { duplicates: { similarity } } : { text: false as const }),
      ...(!needsContent(sample) && { content: false as const }),
    }
    if (!examples) {
      const options = { data, tokenizer: tokenizer?.loaded, heldOut: await namedHeldOut(set, flags), checks }
      await survey.run(datasetSuite({ name: `rows of ${title}`, ...options }, withNearAsWarning))
    }
    if (!hasText) return
    if (!isTrainedOn(set)) otherSplits.push(data)
    else if (otherSplits.length > 0) {
      await survey.run(
        suiteOf('splits', 'no row is in another split too', (tuning) =>
          otherSplits.map((other) => invoke(toBeDisjointFrom, data, other, { by, ngram: NO_RUN, ...tuning })),
        ),
      )
    }
  }
}

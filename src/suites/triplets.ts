import type { CleanTextOptions } from '../checks/clean-text/check.js'
import { toBeDisjointFrom, type DisjointOptions } from '../checks/disjoint/check.js'
import { toHaveNoDuplicates, type DuplicateOptions } from '../checks/duplicates/check.js'
import { toBeSoundTriplets } from '../checks/triplets/check.js'
import { exampleOf, queriesOf } from '../checks/triplets/identity.js'
import { createHandle } from '../core/handle.js'
import { checkOptions, is, required } from '../core/options.js'
import { GROUP_RULES, type GroupOptions } from '../data/groups.js'
import { rowsOf, type Rows } from '../data/rows.js'
import { TRIPLET_RULES, tripletPartsOf, tripletsOf, type TripletColumns } from '../data/triplets.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import { heldOutSets, type HeldOut } from './held-out.js'
import { textCheck } from './shared-checks.js'
import { createSuite, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks {
  triplets: GroupOptions
  text: CleanTextOptions
  duplicates: DuplicateOptions
  contamination: DisjointOptions
}

export interface TripletsOptions extends SuiteOptions<Checks>, TripletColumns, GroupOptions {
  /** Rows with a query, its positives and perhaps negatives, as from `dataset(...)`. */
  data: Rows
  /** Whose queries the data must not hold: one set of rows, or several by name. */
  heldOut?: HeldOut
}

const PRESET = 'describeTriplets'

export function tripletsSuite(options: TripletsOptions): Suite {
  checkOptions(PRESET, options, {
    data: required(is.checkedLater),
    heldOut: is.checkedLater,
    ...TRIPLET_RULES,
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  const { groupBy, query } = options
  const parts = shared(tripletPartsOf(rowsOf(PRESET, options.data), options))
  const feed = tripletsOf(parts)
  const data = createHandle(feed)
  const sets = heldOutSets(PRESET, options.heldOut)

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'triplets',
    visited: () => [data],
    checks: {
      triplets: {
        title: 'no positive is a negative, no text is empty or there twice, and scores and columns fit',
        calls: (tuning) => invoke(toBeSoundTriplets, createHandle(parts), { groupBy, ...tuning }),
      },
      text: textCheck(feed, ['query', 'positives', 'negatives'], groupBy),
      duplicates: {
        title: 'no row repeats',
        calls: (tuning) => invoke(toHaveNoDuplicates, data, { groupBy, by: exampleOf, ...tuning }),
      },
      contamination: {
        title: 'no query is in a held-out set',
        lacks: sets.length === 0 && 'the option heldOut',
        calls: (tuning) =>
          sets.map((other) => {
            // A user who says what to compare names the columns of the rows themselves.
            const sides = tuning.by ? [feed, other] : [queriesOf(feed), queriesOf(other, query)]
            const [own, theirs] = sides.map((side) => createHandle<unknown>(side))
            return invoke(toBeDisjointFrom, own, theirs, { groupBy, ...tuning })
          }),
      },
    },
  })
}

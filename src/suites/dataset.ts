import { toHaveCleanText, type CleanTextOptions } from '../checks/clean-text/check.js'
import type { ContentOptions } from '../checks/content/check.js'
import { toBeDisjointFrom, type DisjointOptions } from '../checks/disjoint/check.js'
import { toHaveNoDuplicates, type DuplicateOptions } from '../checks/duplicates/check.js'
import { toPassGopherRules, type GopherOptions } from '../checks/gopher/check.js'
import { toMatchRowSchema } from '../checks/schema/check.js'
import { toHaveDatasetSize, type SizeOptions } from '../checks/size/check.js'
import { createHandle } from '../core/handle.js'
import { checkOptions, either, is, required } from '../core/options.js'
import type { CommonOptions } from '../core/policy.js'
import { SCHEMA_RULE, type Schema } from '../core/schema.js'
import { GROUP_RULES, type GroupOptions } from '../data/groups.js'
import { rowsOf, type Rows } from '../data/rows.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import type { OtherTokenizer } from '../tokenizers/arguments.js'
import { heldOutSets, type HeldOut } from './held-out.js'
import { contentCheck } from './shared-checks.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks {
  schema: GroupOptions
  /** Runs only when it is given a size. */
  size: SizeOptions
  text: CleanTextOptions
  content: ContentOptions
  /** Runs only when it is asked for, here or by the option `gopher`. */
  gopher: GopherOptions
  duplicates: DuplicateOptions
  contamination: DisjointOptions
}

export interface DatasetContractOptions extends SuiteOptions<Checks>, GroupOptions {
  data: Rows
  schema?: Schema
  /** What the data must not hold: one set of rows, or several by name. */
  heldOut?: HeldOut
  /** Also look for text that spells its special tokens. It counts the tokens of `shares` too. */
  tokenizer?: OtherTokenizer
  /** For web text: Gopher's rules on quality and repetition. An object changes their limits. */
  gopher?: boolean | (GopherOptions & CommonOptions)
}

const PRESET = 'describeDataset'

export function datasetSuite(options: DatasetContractOptions, duplicates = toHaveNoDuplicates): Suite {
  const later = is.checkedLater
  checkOptions(PRESET, options, {
    data: required(later),
    schema: SCHEMA_RULE,
    heldOut: later,
    tokenizer: later,
    gopher: either(is.boolean, is.object),
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  const { schema, gopher, groupBy, checks = {} } = options
  const data = createHandle(shared(rowsOf(PRESET, options.data)))
  const tokenizer = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  const sets = heldOutSets(PRESET, options.heldOut).map((feed) => createHandle(feed))

  // As a check's tuning, so that a `tolerate` among the limits joins that of the preset.
  const isTuned = typeof gopher === 'object' && checks.gopher !== false
  const tuned = isTuned ? { ...options, checks: { ...checks, gopher: { ...gopher, ...checks.gopher } } } : options

  return createSuite<Checks>(tuned, {
    preset: PRESET,
    name: 'dataset contract',
    visited: () => [data],
    checks: {
      schema: {
        title: 'every row satisfies the schema',
        lacks: !schema && 'the option schema',
        calls: (tuning) => invoke(toMatchRowSchema, data, schema!, { groupBy, ...tuning }),
      },
      size: {
        title: 'there is as much as there should be',
        lacks: !checks.size && 'a size',
        async calls(tuning) {
          const counter = tuning.unit === 'token' ? await tokenizer?.() : undefined
          return invoke(toHaveDatasetSize, data, { groupBy, tokenizer: counter, ...tuning })
        },
      },
      text: {
        title: 'no text is empty or damaged',
        calls: async (tuning) => invoke(toHaveCleanText, data, { groupBy, tokenizer: await tokenizer?.(), ...tuning }),
      },
      content: contentCheck(data, { groupBy }),
      gopher: {
        title: "every document passes Gopher's rules",
        lacks: !(gopher ?? checks.gopher) && 'the option gopher',
        calls: (tuning) => invoke(toPassGopherRules, data, { groupBy, ...tuning }),
      },
      duplicates: {
        title: 'no example repeats',
        calls: (tuning) => invoke(duplicates, data, { groupBy, ...tuning }),
      },
      contamination: {
        title: 'nothing that is held out is in it',
        lacks: sets.length === 0 && 'the option heldOut',
        calls: (tuning) => sets.map((other) => invoke(toBeDisjointFrom, data, other, { groupBy, ...tuning })),
      },
    },
  })
}

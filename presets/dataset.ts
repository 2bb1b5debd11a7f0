import type { DisjointOptions } from '../matchers/to-be-disjoint-from.js'
import type { CleanTextOptions } from '../matchers/to-have-clean-text.js'
import type { SizeOptions } from '../matchers/to-have-dataset-size.js'
import type { DuplicateOptions } from '../matchers/to-have-no-duplicates.js'
import { namedEntries, type OtherTokenizer } from '../src/checks/tokenizer/arguments.js'
import { createHandle, type Handle } from '../src/core/handle.js'
import { checkOptions, is, required } from '../src/core/options.js'
import { SCHEMA_RULE, type Schema } from '../src/core/schema.js'
import { isIterable } from '../src/core/values.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf, type Rows } from '../src/sources/rows.js'
import { declareSuite, lazyTokenizer, readArgument, SUITE_RULES, type SuiteOptions } from './suite.js'

interface Checks {
  schema: GroupOptions
  /** Runs only when it is given a size. */
  size: SizeOptions
  text: CleanTextOptions
  duplicates: DuplicateOptions
  contamination: DisjointOptions
}

export interface DatasetContractOptions extends SuiteOptions<Checks>, GroupOptions {
  data: Rows
  schema?: Schema
  /** What the data must not hold: one set of rows, or several by name. */
  heldOut?: Rows | Record<string, Rows>
  /** Also look for text that spells its special tokens. */
  tokenizer?: OtherTokenizer
}

const PRESET = 'describeDataset'

/** A dataset's contract. */
export function describeDataset(options: DatasetContractOptions): void {
  const later = is.checkedLater
  checkOptions(PRESET, options, {
    data: required(later),
    schema: SCHEMA_RULE,
    heldOut: later,
    tokenizer: later,
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  const { schema, heldOut, groupBy, checks = {} } = options
  const handle = (rows: unknown): Handle<unknown> => createHandle(readArgument(options, () => rowsOf(PRESET, rows)))
  const data = handle(options.data)
  const tokenizer = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  const isNamed = is.object.accepts(heldOut) && !isIterable(heldOut)
  const others = isNamed
    ? namedEntries(PRESET, 'heldOut', heldOut, "{ test: dataset('test.csv') }").map(([, rows]) => rows)
    : [heldOut]
  const sets = heldOut === undefined ? [] : others.map(handle)

  declareSuite<Checks>(PRESET, 'dataset contract', options, {
    schema: {
      title: 'every row satisfies the schema',
      lacks: !schema && 'the option schema',
      run: (expect, tuning) => expect(data).toMatchRowSchema(schema!, { groupBy, ...tuning }),
    },
    size: {
      title: 'there is as much as there should be',
      lacks: !checks.size && 'a size',
      run: (expect, tuning) => expect(data).toHaveDatasetSize({ groupBy, ...tuning }),
    },
    text: {
      title: 'no text is empty or damaged',
      run: async (expect, tuning) =>
        expect(data).toHaveCleanText({ groupBy, tokenizer: await tokenizer?.(), ...tuning }),
    },
    duplicates: {
      title: 'no example repeats',
      run: (expect, tuning) => expect(data).toHaveNoDuplicates({ groupBy, ...tuning }),
    },
    contamination: {
      title: 'nothing that is held out is in it',
      lacks: sets.length === 0 && 'the option heldOut',
      async run(expect, tuning) {
        for (const other of sets) await expect.soft(data).toBeDisjointFrom(other, { groupBy, ...tuning })
      },
    },
  })
}

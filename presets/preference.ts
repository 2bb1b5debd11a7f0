import type { PreferencePairOptions } from '../matchers/to-be-valid-preference-pairs.js'
import type { OtherTokenizer } from '../src/checks/tokenizer/arguments.js'
import { UsageError } from '../src/core/errors.js'
import { createHandle, type Handle } from '../src/core/handle.js'
import { checkOptions, is, required } from '../src/core/options.js'
import type { AnyExample, PromptFormat } from '../src/prompts/example.js'
import { chatTemplate } from '../src/prompts/formats/chat-template.js'
import { FORMAT_RULE, tokenize } from '../src/prompts/tokenize.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf, type Rows } from '../src/sources/rows.js'
import { declareSuite, lazyTokenizer, SUITE_RULES, type SuiteOptions } from './suite.js'

interface Checks {
  pairs: GroupOptions
  tokenized: PreferencePairOptions
  truncation: GroupOptions
}

export interface PreferenceDataOptions extends SuiteOptions<Checks>, GroupOptions {
  /** Pairs, as from `preferencePairs(source)`. */
  data: Rows
  /** Without it, only the raw pairs are checked. */
  tokenizer?: OtherTokenizer
  /** How the trainer makes examples of them. Default: `chatTemplate()`, which cuts nothing. */
  format?: PromptFormat<AnyExample>
}

const PRESET = 'describePreferenceData'

/** Preference pairs, before and after tokenizing. */
export function describePreferenceData(options: PreferenceDataOptions): void {
  checkOptions(PRESET, options, {
    data: required(is.checkedLater),
    tokenizer: is.checkedLater,
    format: FORMAT_RULE,
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  const { format, groupBy } = options
  const data = createHandle(rowsOf(PRESET, options.data))
  const tokenizer = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  if (format && !tokenizer) throw new UsageError(`${PRESET}: a format needs the option tokenizer.`)
  const examples = async (): Promise<Handle<AnyExample>> =>
    tokenize(data, { tokenizer: await tokenizer!(), format: format ?? chatTemplate() })

  declareSuite<Checks>(PRESET, 'preference data', options, {
    pairs: {
      title: 'every row has two different answers to one prompt',
      run: (expect, tuning) => expect(data).toBeValidPreferencePairs({ groupBy, ...tuning }),
    },
    tokenized: {
      title: 'so has every pair as the trainer will see it',
      lacks: !tokenizer && 'the option tokenizer',
      run: async (expect, tuning) => expect(await examples()).toBeValidPreferencePairs({ groupBy, ...tuning }),
    },
    truncation: {
      title: 'the length limit costs no prompt, answer or ending',
      lacks: !tokenizer && 'the option tokenizer',
      run: async (expect, tuning) => expect(await examples()).toSurviveTruncation({ groupBy, ...tuning }),
    },
  })
}

import type { RecallOptions } from '../matchers/to-have-answer-recall-above.js'
import type { CleanTextOptions } from '../matchers/to-have-clean-text.js'
import type { LossMaskOptions } from '../matchers/to-have-sound-loss-mask.js'
import type { OtherTokenizer } from '../src/checks/tokenizer/arguments.js'
import type { FindingCode } from '../src/core/codes.js'
import type { Feed } from '../src/core/feed.js'
import { createHandle, type Handle } from '../src/core/handle.js'
import { checkArgument, checkOptions, is, required } from '../src/core/options.js'
import type { Policy } from '../src/core/policy.js'
import type { Example, PromptFormat } from '../src/prompts/example.js'
import { FORMAT_RULE, tokenize } from '../src/prompts/tokenize.js'
import type { Row } from '../src/sources/columns.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf, type Rows } from '../src/sources/rows.js'
import { textCheck } from './shared-checks.js'
import { declareSuite, lazyTokenizer, readArgument, SUITE_RULES, type SuiteOptions } from './suite.js'

interface Checks {
  text: CleanTextOptions
  budget: GroupOptions
  survival: GroupOptions
  mask: LossMaskOptions
  neighbors: Pick<RecallOptions, 'k'>
  /** Runs only when it is given a share. */
  recall: { above: number } & RecallOptions
}

export interface RetrievalQaSuiteOptions extends SuiteOptions<Checks>, GroupOptions {
  /** From `questions`. */
  data: Rows
  tokenizer: OtherTokenizer
  format: PromptFormat & { readonly neighborCount?: number }
}

const PRESET = 'describeRetrievalQa'

// `toSurviveTruncation` finds both kinds, and each test leaves the other's to it.
const OF_BUDGET: FindingCode[] = [
  'negative-context-budget',
  'answer-cut-from-context',
  'empty-context',
  'replacement-character',
]
const OF_SURVIVAL: FindingCode[] = ['prompt-truncated', 'truncated-ending', 'no-trained-tokens', 'unknown-task']

function allowing<T extends Policy>(codes: FindingCode[], options: T): T {
  return { ...options, allow: [...codes, ...(options.allow ?? [])] }
}

/** Question answering with retrieved passages, as the trainer will see it. */
export function describeRetrievalQa(options: RetrievalQaSuiteOptions): void {
  checkOptions(PRESET, options, {
    data: required(is.checkedLater),
    tokenizer: required(is.checkedLater),
    format: required(FORMAT_RULE),
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  const { format, groupBy, checks = {} } = options
  if (checks.recall) checkArgument(PRESET, 'checks.recall.above', checks.recall.above, is.share)
  const feed = readArgument(options, () => rowsOf(PRESET, options.data))
  const data = createHandle(feed)
  const tokenizer = lazyTokenizer(PRESET, options.tokenizer)
  const examples = async (): Promise<Handle<Example>> => tokenize(data, { tokenizer: await tokenizer(), format })
  const k = format.neighborCount || 1
  const withoutContext = format.neighborCount === 0 && 'a format with a neighborCount above 0'

  declareSuite<Checks>(PRESET, 'retrieval QA', options, {
    text: textCheck(feed as Feed<Row>, ['question', 'answers', 'neighbors'], groupBy, tokenizer),
    budget: {
      title: 'there is room for the context',
      lacks: withoutContext,
      run: async (expect, tuning) =>
        expect(await examples()).toSurviveTruncation({ groupBy, ...allowing(OF_SURVIVAL, tuning) }),
    },
    survival: {
      title: 'every question and answer is whole',
      run: async (expect, tuning) =>
        expect(await examples()).toSurviveTruncation({
          groupBy,
          ...allowing(OF_BUDGET, tuning),
        }),
    },
    mask: {
      title: 'the loss falls on the answer and its EOS',
      run: async (expect, tuning) => expect(await examples()).toHaveSoundLossMask(tuning),
    },
    neighbors: {
      title: 'they hold some answer; their lengths are printed',
      lacks: withoutContext,
      run: async (expect, { warn = [], ...tuning }) =>
        expect(data).toHaveAnswerRecallAbove(0, {
          k,
          tokenizer: await tokenizer(),
          ...tuning,
          // Answers that are not extracted may be in no passage.
          warn: [...warn, 'answer-recall'],
        }),
    },
    recall: {
      title: 'the neighbors hold the answer often enough',
      lacks: !checks.recall && 'a share',
      run: (expect, { above, ...tuning }) => expect(data).toHaveAnswerRecallAbove(above, { k, groupBy, ...tuning }),
    },
  })
}

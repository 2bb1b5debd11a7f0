import type { CleanTextOptions } from '../checks/clean-text/check.js'
import { toHaveSoundLossMask } from '../checks/loss-mask/check.js'
import type { LossMaskOptions } from '../checks/loss-mask/judge.js'
import { toHaveAnswersAtOffsets } from '../checks/offsets/check.js'
import { toHaveAnswerRecallAbove, type RecallOptions } from '../checks/recall/check.js'
import { toSurviveTruncation } from '../checks/truncation/check.js'
import type { FindingCode } from '../core/codes.js'
import type { Feed } from '../core/feed.js'
import { createHandle } from '../core/handle.js'
import { checkArgument, checkOptions, is, required } from '../core/options.js'
import type { Policy } from '../core/policy.js'
import { GROUP_RULES, type GroupOptions } from '../data/groups.js'
import { rowsOf, type Rows } from '../data/rows.js'
import type { PromptFormat } from '../formats/example.js'
import { FORMAT_RULE } from '../formats/tokenize.js'
import type { Row } from '../io/columns.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import type { OtherTokenizer } from '../tokenizers/arguments.js'
import { sharedExamples, textCheck } from './shared-checks.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks {
  text: CleanTextOptions
  offsets: GroupOptions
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

export function retrievalQaSuite(options: RetrievalQaSuiteOptions): Suite {
  checkOptions(PRESET, options, {
    data: required(is.checkedLater),
    tokenizer: required(is.checkedLater),
    format: required(FORMAT_RULE),
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  const { format, groupBy, checks = {} } = options
  if (checks.recall) checkArgument(PRESET, 'checks.recall.above', checks.recall.above, is.share)
  const feed = shared(rowsOf(PRESET, options.data))
  const data = createHandle(feed)
  const tokenizer = lazyTokenizer(PRESET, options.tokenizer)
  const examples = sharedExamples(data, tokenizer, format)
  const k = format.neighborCount || 1
  const withoutContext = format.neighborCount === 0 && 'a format with a neighborCount above 0'

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'retrieval QA',
    visited: () => [data],
    checks: {
      text: textCheck(feed as Feed<Row>, ['question', 'answers', 'neighbors'], groupBy, tokenizer),
      offsets: {
        title: 'every answer stands at its offset',
        calls: (tuning) => invoke(toHaveAnswersAtOffsets, data, { groupBy, ...tuning }),
      },
      budget: {
        title: 'there is room for the context',
        lacks: withoutContext,
        calls: async (tuning) =>
          invoke(toSurviveTruncation, await examples(), { groupBy, ...allowing(OF_SURVIVAL, tuning) }),
      },
      survival: {
        title: 'every question and answer is whole',
        calls: async (tuning) =>
          invoke(toSurviveTruncation, await examples(), {
            groupBy,
            ...allowing(OF_BUDGET, tuning),
          }),
      },
      mask: {
        title: 'the loss falls on the answer and its EOS',
        calls: async (tuning) => invoke(toHaveSoundLossMask, await examples(), tuning),
      },
      neighbors: {
        title: 'they hold some answer; their lengths are printed',
        lacks: withoutContext,
        calls: async ({ warn = [], ...tuning }) =>
          invoke(toHaveAnswerRecallAbove, data, 0, {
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
        calls: ({ above, ...tuning }) => invoke(toHaveAnswerRecallAbove, data, above, { k, groupBy, ...tuning }),
      },
    },
  })
}

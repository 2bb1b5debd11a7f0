import { speakerOf } from '../batches/ends.js'
import type { CleanTextOptions } from '../checks/clean-text/check.js'
import { toBeWellFormedConversations, type WellFormedOptions } from '../checks/conversations/check.js'
import type { LossMaskOptions } from '../checks/loss-mask/judge.js'
import { toBeValidPreferencePairs, type PreferencePairOptions } from '../checks/pairs/check.js'
import { readTokenPairs } from '../checks/pairs/layouts.js'
import { toHaveSoundChatTemplate, type SoundTemplateOptions } from '../checks/template/check.js'
import type { RunContext } from '../core/context.js'
import { NotApplicable, UsageError } from '../core/errors.js'
import { nothingToCheck, type Feed } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import { checkOptions, is, required } from '../core/options.js'
import { GROUP_RULES, type GroupOptions } from '../data/groups.js'
import type { Conversation, PreferencePair } from '../data/messages.js'
import { conversationsOfSides, isPlainPair, pairsOf } from '../data/pair-sides.js'
import { asPair } from '../data/pairs.js'
import { rowsOf, type Rows } from '../data/rows.js'
import { chatTemplate } from '../formats/chat-template.js'
import { isAnyExample, type AnyExample, type PromptFormat } from '../formats/example.js'
import { FORMAT_RULE } from '../formats/tokenize.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import type { OtherTokenizer } from '../tokenizers/arguments.js'
import type { Tokenizer } from '../tokenizers/tokenizer.js'
import { fineTuning, type FineTuningChecks, type Loaders } from './pipeline-checks.js'
import { sharedExamples, textCheck, truncationCheck } from './shared-checks.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks extends FineTuningChecks {
  pairs: GroupOptions
  text: CleanTextOptions
  conversations: WellFormedOptions
  template: SoundTemplateOptions
  tokenized: PreferencePairOptions
  truncation: GroupOptions
  lossMask: LossMaskOptions
}

export interface PreferenceDataOptions extends SuiteOptions<Checks>, GroupOptions {
  /** Pairs, as from `preferencePairs(source)`. */
  data: Rows
  /** Without it, only the raw pairs are checked. */
  tokenizer?: OtherTokenizer
  /** How the trainer makes examples of them. Default: `chatTemplate()`, under which rows are judged by the model's own limit. */
  format?: PromptFormat<AnyExample>
  /** The trainer's own batches. One epoch of them is matched to `data`, and checked. */
  loader?: Loaders
}

const PRESET = 'describePreferenceData'

export function preferenceSuite(options: PreferenceDataOptions): Suite {
  checkOptions(PRESET, options, {
    data: required(is.checkedLater),
    tokenizer: is.checkedLater,
    format: FORMAT_RULE,
    loader: is.checkedLater,
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  const { format = chatTemplate(), groupBy } = options
  const feed = shared(rowsOf(PRESET, options.data))
  const [data, pairs] = [createHandle(feed), pairsOf(feed)]
  const tokenizer = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  if (options.format && !tokenizer) throw new UsageError(`${PRESET}: a format needs the option tokenizer.`)
  const examples = sharedExamples(data, tokenizer, format)
  const trainer = fineTuning(PRESET, options, feed, tokenizer)
  async function sides(context: RunContext): Promise<Handle<Conversation>[]> {
    if (isPlainPair(await firstPairOf(feed, context)))
      throw new NotApplicable('These pairs are plain text, which has no turns.')
    return conversationsOfSides(pairs).map((side) => createHandle(side))
  }
  // In messages, the check of the turns finds special tokens.
  async function tokenizerForText(context: RunContext): Promise<Tokenizer | undefined> {
    const [pair, loaded] = [await firstPairOf(feed, context), await tokenizer?.()]
    return loaded && isPlainPair(pair) && !isRendered(pair, loaded) ? loaded : undefined
  }

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'preference data',
    visited: () => [createHandle(pairs)],
    checks: {
      pairs: {
        title: 'every row has two different answers to one prompt',
        calls: (tuning) => invoke(toBeValidPreferencePairs, data, { groupBy, ...tuning }),
      },
      text: textCheck(pairs, ['prompt', 'chosen', 'rejected', 'tools'], groupBy, tokenizerForText),
      conversations: {
        title: 'the turns of each side are well formed',
        async calls(tuning, context) {
          const [both, loaded] = [await sides(context), await tokenizer?.()]
          return both.map((side) =>
            invoke(toBeWellFormedConversations, side, { groupBy, tokenizer: loaded, ...tuning }),
          )
        },
      },
      template: {
        title: 'the chat template keeps every message, and ends answers with a stop token',
        lacks: (!tokenizer && 'the option tokenizer') || (!format.rendering && 'the format chatTemplate()'),
        async calls(tuning, context) {
          const [both, loaded] = [await sides(context), await tokenizer!()]
          return both.map((on) => invoke(toHaveSoundChatTemplate, loaded, { on, ...format.rendering, ...tuning }))
        },
      },
      tokenized: {
        title: 'every pair has two different answers as the trainer will see it',
        lacks: !tokenizer && 'the option tokenizer',
        calls: async (tuning) => invoke(toBeValidPreferencePairs, await examples(), { groupBy, ...tuning }),
      },
      truncation: {
        title: 'the length limit costs no prompt, answer or ending',
        lacks: !tokenizer && 'the option tokenizer',
        ...truncationCheck(examples, groupBy),
      },
      lossMask: {
        title: 'loss falls on the answers and their stop token',
        lacks: !trainer.lossMask && 'the option loader',
        async calls(tuning, context) {
          const isPlain = isPlainPair(await firstPairOf(feed, context))
          return trainer.lossMask!({ trainOn: 'completion', ...(isPlain && { template: null }), ...tuning })
        },
      },
      ...trainer.checks,
    },
  })
}

async function firstPairOf(feed: Feed<unknown>, context: RunContext): Promise<PreferencePair> {
  for await (const [first] of feed.read(context)) {
    if (!first) continue
    if (isAnyExample(first.value) || readTokenPairs(first, undefined))
      throw new NotApplicable('These pairs are token ids, not text.')
    return asPair(first).value
  }
  throw nothingToCheck(feed, 'row', context)
}

/** Plain text that a template has written, and that is meant to spell special tokens. */
function isRendered({ prompt, chosen }: PreferencePair, tokenizer: Tokenizer): boolean {
  const opening = (typeof prompt === 'string' ? prompt : (chosen as string)).slice(0, 200)
  const { eos } = tokenizer.special
  const eosText = eos === undefined ? undefined : tokenizer.idToToken(eos)
  const hasHeader = /^\s*[<[]/.test(opening) && speakerOf(opening) !== undefined
  return hasHeader || (eosText !== undefined && (chosen as string).endsWith(eosText))
}

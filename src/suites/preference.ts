import { speakerOf } from '../batches/ends.js'
import type { CleanTextOptions } from '../checks/clean-text/check.js'
import type { ContentOptions } from '../checks/content/check.js'
import { toBeWellFormedConversations, type WellFormedOptions } from '../checks/conversations/check.js'
import type { LossMaskOptions } from '../checks/loss-mask/judge.js'
import { toBeValidPreferencePairs, type PreferencePairOptions } from '../checks/pairs/check.js'
import { readTokenAnswers, readTokenPairs } from '../checks/pairs/layouts.js'
import { toHaveSoundChatTemplate, type SoundTemplateOptions } from '../checks/template/check.js'
import type { RunContext } from '../core/context.js'
import { NotApplicable, UsageError } from '../core/errors.js'
import { nothingToCheck, type Feed } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import { checkOptions, is, required } from '../core/options.js'
import { GROUP_RULES, type GroupOptions } from '../data/groups.js'
import { mediaKindsOf } from '../data/media.js'
import type { Conversation, PreferencePair } from '../data/messages.js'
import { conversationsOfSides } from '../data/pair-sides.js'
import { preferenceReader, type Preference } from '../data/pairs.js'
import { isLabelled, isPlain, preferencesOf } from '../data/preferences.js'
import { rowsOf, type Rows } from '../data/rows.js'
import { conversationsOfAnswers, type LabelledAnswer } from '../data/unpaired.js'
import { chatTemplate } from '../formats/chat-template.js'
import { isAnyExample, type AnyExample, type PromptFormat } from '../formats/example.js'
import { promptCompletion } from '../formats/prompt-completion.js'
import { FORMAT_RULE } from '../formats/tokenize.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import type { OtherTokenizer } from '../tokenizers/arguments.js'
import type { Tokenizer } from '../tokenizers/tokenizer.js'
import { MODEL_RULE, type ModelOptions } from './model-check.js'
import { fineTuning, needsLoader, type FineTuningChecks, type Loaders } from './pipeline-checks.js'
import { contentCheck, sharedExamples, TEXT_TITLE, textCheck, truncationCheck } from './shared-checks.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteCheck, type SuiteOptions } from './suite.js'

interface Checks extends FineTuningChecks {
  pairs: GroupOptions
  text: CleanTextOptions
  content: ContentOptions
  conversations: WellFormedOptions
  template: SoundTemplateOptions
  tokenized: PreferencePairOptions
  truncation: GroupOptions
  batches: PreferencePairOptions
  lossMask: LossMaskOptions
}

export interface PreferenceDataOptions extends SuiteOptions<Checks>, GroupOptions, ModelOptions {
  /** Pairs, or answers with a label, as from `preferencePairs(source)`. */
  data: Rows
  /** Without it, only the raw pairs are checked. */
  tokenizer?: OtherTokenizer
  /** How the trainer makes examples of them. Default: `chatTemplate()`, or for plain text `promptCompletion()`, under which rows are judged by the model's own limit. */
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
    model: MODEL_RULE,
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  const { format = chatTemplate(), groupBy } = options
  const feed = shared(rowsOf(PRESET, options.data))
  const [data, preferences] = [createHandle(feed), preferencesOf(feed)]
  const tokenizer = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  if (options.format && !tokenizer) throw new UsageError(`${PRESET}: a format needs the option tokenizer.`)
  const trainer = fineTuning(PRESET, options, preferences, tokenizer, { loss: false })
  const [ofPairs, ofAnswers, ofText] = [
    sharedExamples(data, tokenizer, format),
    sharedExamples(createHandle(preferences), tokenizer, format),
    sharedExamples(createHandle(preferences), tokenizer, promptCompletion()),
  ]
  let examples = ofPairs
  async function chooseExamples(context: RunContext): Promise<Handle<unknown>> {
    const first = await firstOf(feed, context)
    examples = isPlain(first) && !options.format ? ofText : isLabelled(first) ? ofAnswers : ofPairs
    return examples()
  }
  const truncation = truncationCheck(() => examples(), groupBy)
  /** `withMedia`: a pair of plain text about a picture or a sound counts as one round. */
  async function conversations(context: RunContext, withMedia = false): Promise<Handle<Conversation>[]> {
    const first = await firstOf(feed, context)
    if (isPlain(first) && !(withMedia && !isLabelled(first) && mediaKindsOf(first).length > 0))
      throw new NotApplicable(`These ${isLabelled(first) ? 'answers' : 'pairs'} are plain text, which has no turns.`)
    const feeds = isLabelled(first)
      ? [conversationsOfAnswers(preferences as Feed<LabelledAnswer>)]
      : conversationsOfSides(preferences as Feed<PreferencePair>)
    return feeds.map((each) => createHandle(each))
  }
  // In messages, the check of the turns finds special tokens.
  async function tokenizerForText(first: Preference): Promise<Tokenizer | undefined> {
    const loaded = await tokenizer?.()
    return loaded && isPlain(first) && !isRendered(first, loaded) ? loaded : undefined
  }
  function textOf(first: Preference): SuiteCheck<CleanTextOptions> {
    const own = isLabelled(first) ? ['completion', 'messages'] : ['chosen', 'rejected']
    return textCheck(preferences, ['prompt', ...own, 'tools'], groupBy, () => tokenizerForText(first))
  }

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'preference data',
    visited: () => [createHandle(preferences)],
    checks: {
      pairs: {
        title: 'every row has two different answers to one prompt, or one with a label',
        async calls({ allow = [], ...tuning }, context) {
          // Such a format may leave the prompt out before sides that hold it, and its examples will show that.
          const first = format.rendering ? undefined : await firstTextOf(feed, context)
          const isLeftToFormat = first && !isPlain(first)
          const allowed = isLeftToFormat ? [...allow, 'prompt-duplicated' as const] : allow
          return invoke(toBeValidPreferencePairs, data, { groupBy, ...tuning, allow: allowed })
        },
      },
      text: {
        title: TEXT_TITLE,
        calls: async (tuning, context) => textOf(await firstOf(feed, context)).calls(tuning, context),
      },
      content: contentCheck(createHandle(preferences), {
        roles: {
          prompt: 'prompt',
          chosen: 'answer',
          rejected: 'counterexample',
          completion: 'answer',
          messages: 'other',
        },
        groupBy,
        // Token ids say nothing.
        tokenizer: (context) => firstOf(feed, context).then(() => tokenizer?.()),
      }),
      conversations: {
        title: 'the turns of each side are well formed',
        async calls(tuning, context) {
          const [both, loaded] = [await conversations(context, true), await tokenizer?.()]
          return both.map((side) =>
            invoke(toBeWellFormedConversations, side, { groupBy, tokenizer: loaded, ...tuning }),
          )
        },
      },
      template: {
        title: 'the chat template keeps every message, and ends answers with a stop token',
        lacks: (!tokenizer && 'the option tokenizer') || (!format.rendering && 'the format chatTemplate()'),
        async calls(tuning, context) {
          const [both, loaded] = [await conversations(context), await tokenizer!()]
          return both.map((on) => invoke(toHaveSoundChatTemplate, loaded, { on, ...format.rendering, ...tuning }))
        },
      },
      tokenized: {
        title: 'better and worse answers differ as the trainer will see them',
        lacks: !tokenizer && 'the option tokenizer',
        calls: async (tuning, context) =>
          invoke(toBeValidPreferencePairs, await chooseExamples(context), { groupBy, ...tuning }),
      },
      truncation: {
        title: 'the length limit costs no prompt, answer or ending',
        lacks: !tokenizer && 'the option tokenizer',
        ...truncation,
        calls: (tuning, context) => chooseExamples(context).then(() => truncation.calls(tuning, context)),
      },
      batches: {
        title: "the trainer's batches set a better answer against a worse one",
        lacks: needsLoader(trainer.pipeline),
        calls: async (tuning) =>
          invoke(toBeValidPreferencePairs, await trainer.pipeline!.batches(), {
            tokenizer: await tokenizer!(),
            ...tuning,
          }),
      },
      lossMask: {
        title: 'loss falls on the answers and their stop token',
        lacks: !trainer.lossMask && 'the option loader',
        async calls(tuning, context) {
          const isText = isPlain(await firstOf(feed, context))
          return trainer.lossMask!({ trainOn: 'completion', ...(isText && { template: null }), ...tuning })
        },
      },
      ...trainer.checks,
    },
  })
}

async function firstOf(feed: Feed<unknown>, context: RunContext): Promise<Preference> {
  const first = await firstTextOf(feed, context)
  if (!first) throw new NotApplicable('These pairs are token ids, not text.')
  return first
}

/** Undefined for token ids. */
async function firstTextOf(feed: Feed<unknown>, context: RunContext): Promise<Preference | undefined> {
  for await (const [first] of feed.read(context)) {
    if (!first) continue
    if (isAnyExample(first.value) || readTokenAnswers(first) || readTokenPairs(first)) return undefined
    return preferenceReader()(first).value
  }
  throw nothingToCheck(feed, 'row', context)
}

/** Plain text that a template has written, and that is meant to spell special tokens. */
function isRendered({ prompt, completion, chosen = completion }: Preference, tokenizer: Tokenizer): boolean {
  const opening = (typeof prompt === 'string' ? prompt : (chosen as string)).slice(0, 200)
  const { eos } = tokenizer.special
  const eosText = eos === undefined ? undefined : tokenizer.idToToken(eos)
  const hasHeader = /^\s*[<[]/.test(opening) && speakerOf(opening) !== undefined
  return hasHeader || (eosText !== undefined && (chosen as string).endsWith(eosText))
}

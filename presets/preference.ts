import type { PreferencePairOptions } from '../matchers/to-be-valid-preference-pairs.js'
import type { WellFormedOptions } from '../matchers/to-be-well-formed-conversations.js'
import type { CleanTextOptions } from '../matchers/to-have-clean-text.js'
import type { SoundTemplateOptions } from '../matchers/to-have-sound-chat-template.js'
import { speakerOf } from '../src/batches/ends.js'
import { readTokenPairs } from '../src/checks/pairs/layouts.js'
import type { OtherTokenizer } from '../src/checks/tokenizer/arguments.js'
import { createContext } from '../src/core/context.js'
import { NotApplicable, UsageError } from '../src/core/errors.js'
import { nothingToCheck, type Feed } from '../src/core/feed.js'
import { createHandle, type Handle } from '../src/core/handle.js'
import { checkOptions, is, required } from '../src/core/options.js'
import { isAnyExample, type AnyExample, type PromptFormat } from '../src/prompts/example.js'
import { chatTemplate } from '../src/prompts/formats/chat-template.js'
import { conversationsOfSides, isPlainPair, pairsOf } from '../src/prompts/pair-sides.js'
import { asPair } from '../src/prompts/pairs.js'
import type { Conversation, PreferencePair } from '../src/prompts/rows.js'
import { FORMAT_RULE, tokenize } from '../src/prompts/tokenize.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf, type Rows } from '../src/sources/rows.js'
import type { Tokenizer } from '../src/tokenizers/tokenizer.js'
import { expectToSurvive, textCheck } from './shared-checks.js'
import { declareSuite, lazyTokenizer, once, readArgument, SUITE_RULES, type SuiteOptions } from './suite.js'

interface Checks {
  pairs: GroupOptions
  text: CleanTextOptions
  conversations: WellFormedOptions
  template: SoundTemplateOptions
  tokenized: PreferencePairOptions
  truncation: GroupOptions
}

export interface PreferenceDataOptions extends SuiteOptions<Checks>, GroupOptions {
  /** Pairs, as from `preferencePairs(source)`. */
  data: Rows
  /** Without it, only the raw pairs are checked. */
  tokenizer?: OtherTokenizer
  /** How the trainer makes examples of them. Default: `chatTemplate()`, under which rows are judged by the model's own limit. */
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
  const { format = chatTemplate(), groupBy } = options
  const feed = readArgument(options, () => rowsOf(PRESET, options.data))
  const [data, pairs] = [createHandle(feed), pairsOf(feed)]
  const tokenizer = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  if (options.format && !tokenizer) throw new UsageError(`${PRESET}: a format needs the option tokenizer.`)
  const examples = async (): Promise<Handle<AnyExample>> => tokenize(data, { tokenizer: await tokenizer!(), format })
  const firstPair = once(() => firstPairOf(feed))
  async function sides(): Promise<Handle<Conversation>[]> {
    if (isPlainPair(await firstPair())) throw new NotApplicable('These pairs are plain text, which has no turns.')
    return conversationsOfSides(pairs).map((side) => createHandle(side))
  }
  // In messages, the check of the turns finds special tokens.
  async function tokenizerForText(): Promise<Tokenizer | undefined> {
    const [pair, loaded] = [await firstPair(), await tokenizer?.()]
    return loaded && isPlainPair(pair) && !isRendered(pair, loaded) ? loaded : undefined
  }

  declareSuite<Checks>(PRESET, 'preference data', options, {
    pairs: {
      title: 'every row has two different answers to one prompt',
      run: (expect, tuning) => expect(data).toBeValidPreferencePairs({ groupBy, ...tuning }),
    },
    text: textCheck(pairs, ['prompt', 'chosen', 'rejected', 'tools'], groupBy, tokenizerForText),
    conversations: {
      title: 'the turns of each side are well formed',
      async run(expect, tuning) {
        for (const side of await sides())
          await expect.soft(side).toBeWellFormedConversations({ groupBy, tokenizer: await tokenizer?.(), ...tuning })
      },
    },
    template: {
      title: 'the chat template keeps every message, and ends answers with a stop token',
      lacks: (!tokenizer && 'the option tokenizer') || (!format.rendering && 'the format chatTemplate()'),
      async run(expect, tuning) {
        for (const on of await sides())
          await expect.soft(await tokenizer!()).toHaveSoundChatTemplate({ on, ...format.rendering, ...tuning })
      },
    },
    tokenized: {
      title: 'every pair has two different answers as the trainer will see it',
      lacks: !tokenizer && 'the option tokenizer',
      run: async (expect, tuning) => expect(await examples()).toBeValidPreferencePairs({ groupBy, ...tuning }),
    },
    truncation: {
      title: 'the length limit costs no prompt, answer or ending',
      lacks: !tokenizer && 'the option tokenizer',
      run: async (expect, tuning) => expectToSurvive(expect, await examples(), { groupBy, ...tuning }),
    },
  })
}

async function firstPairOf(feed: Feed<unknown>): Promise<PreferencePair> {
  const context = createContext()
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

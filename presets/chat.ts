import type { WellFormedOptions } from '../matchers/to-be-well-formed-conversations.js'
import type { CleanTextOptions } from '../matchers/to-have-clean-text.js'
import type { SoundTemplateOptions } from '../matchers/to-have-sound-chat-template.js'
import type { LossMaskOptions } from '../matchers/to-have-sound-loss-mask.js'
import type { OtherTokenizer } from '../src/checks/tokenizer/arguments.js'
import { UsageError } from '../src/core/errors.js'
import { createHandle, type Handle } from '../src/core/handle.js'
import { checkOptions, is, required } from '../src/core/options.js'
import { conversationsOf } from '../src/prompts/conversations/index.js'
import type { Example, PromptFormat } from '../src/prompts/example.js'
import { chatTemplate } from '../src/prompts/formats/chat-template.js'
import { FORMAT_RULE, tokenize } from '../src/prompts/tokenize.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf, type Rows } from '../src/sources/rows.js'
import { expectToSurvive, textCheck } from './shared-checks.js'
import { declareSuite, lazyTokenizer, readArgument, SUITE_RULES, type SuiteOptions } from './suite.js'

interface Checks {
  conversations: WellFormedOptions
  text: CleanTextOptions
  template: SoundTemplateOptions
  lossMask: LossMaskOptions
  truncation: GroupOptions
}

export interface ChatDataOptions extends SuiteOptions<Checks>, GroupOptions {
  /** `conversations(...)`, or rows of a shape that it recognises. */
  data: Rows
  /** Without it, only the conversations themselves are checked. */
  tokenizer?: OtherTokenizer
  /** Default: `chatTemplate()`, under which rows are judged by the model's own limit. */
  format?: PromptFormat
}

const PRESET = 'describeChatData'

/** Chat data, from its rows to the tokens that are trained on. */
export function describeChatData(options: ChatDataOptions): void {
  checkOptions(PRESET, options, {
    data: required(is.checkedLater),
    tokenizer: is.checkedLater,
    format: FORMAT_RULE,
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  const { format = chatTemplate(), groupBy } = options
  const feed = conversationsOf(readArgument(options, () => rowsOf(PRESET, options.data)))
  const data = createHandle(feed)
  const tokenizer = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  if (options.format && !tokenizer) throw new UsageError(`${PRESET}: a format needs the option tokenizer.`)
  const examples = async (): Promise<Handle<Example>> => tokenize(data, { tokenizer: await tokenizer!(), format })
  const noTokenizer = !tokenizer && 'the option tokenizer'

  declareSuite<Checks>(PRESET, 'chat data', options, {
    conversations: {
      title: 'turns are well formed',
      run: async (expect, tuning) =>
        expect(data).toBeWellFormedConversations({ groupBy, tokenizer: await tokenizer?.(), ...tuning }),
    },
    text: textCheck(feed, ['messages', 'tools'], groupBy),
    template: {
      title: 'the chat template keeps every message, and ends answers with a stop token',
      lacks: noTokenizer || (!format.rendering && 'the format chatTemplate()'),
      run: async (expect, tuning) =>
        expect(await tokenizer!()).toHaveSoundChatTemplate({ on: data, ...format.rendering, ...tuning }),
    },
    lossMask: {
      title: 'loss falls on the answers and their stop token',
      lacks: noTokenizer,
      run: async (expect, tuning) => expect(await examples()).toHaveSoundLossMask(tuning),
    },
    truncation: {
      title: 'the length limit costs no question, answer or ending',
      lacks: noTokenizer,
      run: async (expect, tuning) => expectToSurvive(expect, await examples(), { groupBy, ...tuning }),
    },
  })
}

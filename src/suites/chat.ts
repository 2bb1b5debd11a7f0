import type { CleanTextOptions } from '../checks/clean-text/check.js'
import type { ContentOptions } from '../checks/content/check.js'
import { toBeWellFormedConversations, type WellFormedOptions } from '../checks/conversations/check.js'
import { toHaveSoundLossMask } from '../checks/loss-mask/check.js'
import type { LossMaskOptions } from '../checks/loss-mask/judge.js'
import { toHaveSoundChatTemplate, type SoundTemplateOptions } from '../checks/template/check.js'
import { UsageError } from '../core/errors.js'
import { createHandle } from '../core/handle.js'
import { checkOptions, is, required } from '../core/options.js'
import { conversationsOf } from '../data/conversations/index.js'
import { GROUP_RULES, type GroupOptions } from '../data/groups.js'
import { rowsOf, type Rows } from '../data/rows.js'
import { chatTemplate } from '../formats/chat-template.js'
import type { PromptFormat } from '../formats/example.js'
import { FORMAT_RULE } from '../formats/tokenize.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import type { OtherTokenizer } from '../tokenizers/arguments.js'
import { MODEL_RULE, type ModelOptions } from './model-check.js'
import { fineTuning, type FineTuningChecks, type Loaders } from './pipeline-checks.js'
import { contentCheck, sharedExamples, textCheck, truncationCheck } from './shared-checks.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks extends FineTuningChecks {
  conversations: WellFormedOptions
  text: CleanTextOptions
  content: ContentOptions
  template: SoundTemplateOptions
  lossMask: LossMaskOptions
  truncation: GroupOptions
}

export interface ChatDataOptions extends SuiteOptions<Checks>, GroupOptions, ModelOptions {
  /** `conversations(...)`, or rows of a shape that it recognises. */
  data: Rows
  /** Without it, only the conversations themselves are checked. */
  tokenizer?: OtherTokenizer
  /** Default: `chatTemplate()`, under which rows are judged by the model's own limit. */
  format?: PromptFormat
  /** The trainer's own batches. One epoch of them is matched to `data`, and checked. */
  loader?: Loaders
}

const PRESET = 'describeChatData'

export function chatSuite(options: ChatDataOptions): Suite {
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
  const feed = shared(conversationsOf(rowsOf(PRESET, options.data)))
  const data = createHandle(feed)
  const tokenizer = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  if (options.format && !tokenizer) throw new UsageError(`${PRESET}: a format needs the option tokenizer.`)
  const examples = sharedExamples(data, tokenizer, format)
  const trainer = fineTuning(PRESET, options, feed, tokenizer)
  const noTokenizer = !tokenizer && 'the option tokenizer'

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'chat data',
    visited: () => [data],
    checks: {
      conversations: {
        title: 'turns are well formed',
        calls: async (tuning) =>
          invoke(toBeWellFormedConversations, data, { groupBy, tokenizer: await tokenizer?.(), ...tuning }),
      },
      text: textCheck(feed, ['messages', 'tools'], groupBy),
      content: contentCheck(data, { roles: { messages: 'other' }, groupBy, tokenizer }),
      template: {
        title: 'the chat template keeps every message, and ends answers with a stop token',
        lacks: noTokenizer || (!format.rendering && 'the format chatTemplate()'),
        calls: async (tuning) =>
          invoke(toHaveSoundChatTemplate, await tokenizer!(), { on: data, ...format.rendering, ...tuning }),
      },
      lossMask: {
        title: 'loss falls on the answers and their stop token',
        lacks: noTokenizer,
        calls: trainer.lossMask ?? (async (tuning) => invoke(toHaveSoundLossMask, await examples(), tuning)),
      },
      truncation: {
        title: 'the length limit costs no question, answer or ending',
        lacks: noTokenizer,
        ...truncationCheck(examples, groupBy),
      },
      ...trainer.checks,
    },
  })
}

import type { CleanTextOptions } from '../checks/clean-text/check.js'
import type { ContentOptions } from '../checks/content/check.js'
import type { WellFormedOptions } from '../checks/conversations/check.js'
import { toBeDisjointFrom, type DisjointOptions } from '../checks/disjoint/check.js'
import { toHaveNoDuplicates, type DuplicateOptions } from '../checks/duplicates/check.js'
import {
  PROMPT_SETTING_RULES,
  promptCheck,
  refuseWithoutTokenizer,
  type PromptSettings,
} from '../checks/prompts/check.js'
import { learnFrame } from '../checks/prompts/frame.js'
import { comparedSides, exampleOf } from '../checks/prompts/identity.js'
import { createHandle } from '../core/handle.js'
import { checkOptions, is, required } from '../core/options.js'
import { GROUP_RULES, type GroupOptions } from '../data/groups.js'
import { promptsOf } from '../data/prompts.js'
import { rowsOf, type Rows } from '../data/rows.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import type { OtherTokenizer } from '../tokenizers/arguments.js'
import { heldOutSets, type HeldOut } from './held-out.js'
import { contentCheck, textCheck } from './shared-checks.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks {
  turns: WellFormedOptions
  text: CleanTextOptions
  content: ContentOptions
  template: GroupOptions
  length: GroupOptions
  groundTruth: GroupOptions
  duplicates: DuplicateOptions
  contamination: DisjointOptions
}

export interface PromptSetOptions extends SuiteOptions<Checks>, PromptSettings, GroupOptions {
  /** Rows with a prompt, as from `dataset(...)`. */
  data: Rows
  /** Without it, the template and the lengths are not checked. */
  tokenizer?: OtherTokenizer
  /** What the prompts must not hold: one set of rows of any shape, or several by name. */
  heldOut?: HeldOut
}

const PRESET = 'describePromptSet'

export function promptSetSuite(options: PromptSetOptions): Suite {
  checkOptions(PRESET, options, {
    data: required(is.checkedLater),
    tokenizer: is.checkedLater,
    heldOut: is.checkedLater,
    ...PROMPT_SETTING_RULES,
    ...GROUP_RULES,
    ...SUITE_RULES,
  })
  refuseWithoutTokenizer(PRESET, options)
  const { groupBy, maxLength, template, variables, prompt } = options
  const feed = shared(promptsOf(rowsOf(PRESET, options.data), options))
  const data = createHandle(feed)
  const tokenizer = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  const noTokenizer = !tokenizer && 'the option tokenizer'
  const rendering = async (): Promise<object> => ({ groupBy, tokenizer: await tokenizer!(), template, variables })
  const sets = heldOutSets(PRESET, options.heldOut)

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'prompt set',
    visited: () => [data],
    checks: {
      turns: {
        title: 'they are well formed, and leave the answer to the model',
        calls: async (tuning) =>
          invoke(promptCheck('turns'), data, { groupBy, tokenizer: await tokenizer?.(), ...tuning }),
      },
      text: textCheck(feed, ['messages', 'tools', 'groundTruth'], groupBy),
      content: contentCheck(data, { roles: { messages: 'prompt', groundTruth: 'truth' }, groupBy, tokenizer }),
      template: {
        title: 'the chat template keeps every message, and adds its generation prompt',
        lacks: noTokenizer,
        calls: async (tuning) => invoke(promptCheck('template'), data, { ...(await rendering()), ...tuning }),
      },
      length: {
        title: 'no prompt is over the limit',
        lacks: noTokenizer,
        calls: async (tuning) => invoke(promptCheck('length'), data, { ...(await rendering()), maxLength, ...tuning }),
      },
      groundTruth: {
        title: 'every prompt has one, and only one',
        calls: (tuning) => invoke(promptCheck('groundTruth'), data, { groupBy, ...tuning }),
      },
      duplicates: {
        title: 'no prompt repeats',
        calls: (tuning) => invoke(toHaveNoDuplicates, data, { groupBy, by: exampleOf, ...tuning }),
      },
      contamination: {
        title: 'no prompt is in a held-out set',
        lacks: sets.length === 0 && 'the option heldOut',
        async calls(tuning, context) {
          const frame = await learnFrame(feed, context)
          return sets.map((other) => {
            // A user who says what to compare names the columns of the rows themselves.
            const sides = tuning.by ? [feed, other] : comparedSides(feed, other, prompt, frame)
            const [own, theirs] = sides.map((side) => createHandle<unknown>(side))
            return invoke(toBeDisjointFrom, own, theirs, { groupBy, ...tuning })
          })
        },
      },
    },
  })
}

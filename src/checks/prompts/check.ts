import { NotApplicable, UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { plural } from '../../core/numbers.js'
import { is, type Rules } from '../../core/options.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { PROMPT_RULES, promptsOf, type PromptColumns } from '../../data/prompts.js'
import { rowsOf } from '../../data/rows.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { addUp, createFold, type Check, type Conclusion, type Read } from '../check.js'
import { withFirstLine } from '../common/findings.js'
import { groundTruthRule } from './ground-truth.js'
import { lengthRule } from './length.js'
import { flagRefusal, promptRendererOf, rendered, templateRule, type RenderingOptions } from './rendering.js'
import type { PromptRule, RuleResult } from './rule.js'
import { turnsRule } from './turns.js'

export interface PromptSettings extends PromptColumns, RenderingOptions {
  /** The trainer's limit for a rendered prompt, in tokens. Default: what leaves the model room to answer. */
  maxLength?: number
}

export interface SoundPromptsOptions extends PromptSettings, GroupOptions, ExecutorOptions {
  /** Also render each prompt, and count its tokens. */
  tokenizer?: EncoderDecoder
  /** Where the paths of pictures, sounds and videos start. */
  mediaFolder?: string
}

export const PROMPT_SETTING_RULES: Rules<PromptSettings> = {
  ...PROMPT_RULES,
  maxLength: is.countOrAll,
  template: is.string,
  variables: is.object,
}

export function refuseWithoutTokenizer(caller: string, options: PromptSettings & { tokenizer?: unknown }): void {
  const needy = (['maxLength', 'template', 'variables'] as const).find((option) => options[option] !== undefined)
  if (needy && options.tokenizer === undefined) throw new UsageError(`${caller}: ${needy} needs the option tokenizer.`)
}

type Aspect = 'turns' | 'template' | 'length' | 'groundTruth'

/** The matcher with only some of its rules, so that a preset can make a test of each. */
export function promptCheck(...aspects: Aspect[]): Check<[], SoundPromptsOptions> {
  return {
    name: 'toBeSoundPrompts',
    subject: 'prompts',
    options: {
      tokenizer: is.checkedLater,
      mediaFolder: is.string,
      ...PROMPT_SETTING_RULES,
      ...GROUP_RULES,
      ...EXECUTOR_RULES,
    },
    recipe: { step: 'promptCheck', args: aspects },
    async plan(call) {
      const { name, subject, options, context } = call
      const tokenizer = optionalTokenizer(name, options)
      refuseWithoutTokenizer(name, options)
      const prompts = promptsOf(rowsOf(name, subject), options)
      const has = (aspect: Aspect): boolean => aspects.includes(aspect)
      const renderer =
        tokenizer && (has('template') || has('length')) && (await promptRendererOf(name, tokenizer, options))
      const rules: PromptRule[] = []
      if (has('turns')) rules.push(await turnsRule(call, prompts))
      if (has('template') && renderer) rules.push(templateRule(renderer))
      if (has('length') && renderer) rules.push(await lengthRule(tokenizer, options.maxLength, context))
      if (has('groundTruth')) rules.push(groundTruthRule())
      return createFold({
        feed: renderer ? rendered(prompts, renderer, has('length')) : prompts,
        noun: 'prompt',
        start: () => rules.map((rule) => rule.start()),
        merge: (earlier, later) => earlier.map((state, i) => addUp(state, later[i])),
        // Only the rule of ground truths compares.
        compare: rules.find((rule) => rule.compare !== undefined)?.compare,
        secondsPerMb: renderer ? 0.04 : undefined,
        async add(states, entry, marks) {
          if (renderer) flagRefusal(entry, renderer, marks)
          for (const [i, rule] of rules.entries()) await rule.add(states[i], entry, marks)
        },
        finish: async (states, read) =>
          conclude(await Promise.all(rules.map(async (rule, i) => rule.finish(states[i], read))), read),
      })
    },
  }
}

export const toBeSoundPrompts = promptCheck('turns', 'template', 'length', 'groundTruth')

function conclude(results: RuleResult[], { checked, faults }: Read): Conclusion {
  const judged = results.filter((result) => 'expected' in result)
  const idle = results.filter((result) => 'notApplicable' in result)
  const found = faults.counts().reduce((sum, { tally }) => sum + tally.count, 0)
  if (judged.length === 0 && found === 0) throw new NotApplicable(idle[0]!.notApplicable, { fix: idle[0]!.fix })
  return {
    expected: judged.map(({ expected }) => expected).join('; ') || 'prompts that the model can be given',
    measured: `${plural(found, 'fault')} in ${plural(checked, 'prompt')}`,
    metrics: Object.assign({ prompts: checked }, ...judged.map(({ metrics }) => metrics)) as Conclusion['metrics'],
    notes: [...judged.flatMap(({ notes = [] }) => notes), ...idle.map(({ notApplicable }) => notApplicable)],
    findings: faults.findings('prompt').map(withFirstLine),
  }
}

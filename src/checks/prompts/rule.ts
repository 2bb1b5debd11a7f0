import type { Entry } from '../../core/entry.js'
import type { Prompt } from '../../data/prompts.js'
import type { TemplateError } from '../../templates/jinja/index.js'
import type { Marks, Read } from '../check.js'

/** With what the model is given, where a rule needs that. */
export interface PromptEntry extends Entry<Prompt> {
  rendered?: string | TemplateError
  ids?: ArrayLike<number>
}

/** One thing that is asked of every prompt. */
export interface PromptRule {
  add(entry: PromptEntry, marks: Marks): void | Promise<void>
  finish(read: Read): RuleResult
}

export type RuleResult =
  | { expected: string; metrics?: Record<string, number | Record<string, number>>; notes?: string[] }
  /** Why the rule has no meaning for these prompts. */
  | { notApplicable: string; fix?: string }

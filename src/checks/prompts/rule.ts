import type { Entry } from '../../core/entry.js'
import type { Prompt } from '../../data/prompts.js'
import type { TemplateError } from '../../templates/jinja/index.js'
import type { Fold, Marks, Read } from '../check.js'

/** With what the model is given, where a rule needs that. */
export interface PromptEntry extends Entry<Prompt> {
  rendered?: string | TemplateError
  ids?: ArrayLike<number>
}

/** One thing that is asked of every prompt. Its states are merged by `addUp`. */
export interface PromptRule<State = unknown> extends Pick<Fold<Prompt, State>, 'start' | 'compare'> {
  add(state: State, entry: PromptEntry, marks: Marks): void | Promise<void>
  finish(state: State, read: Read): RuleResult | Promise<RuleResult>
}

/** Gives the functions of a rule their types. */
export function createRule<State>(rule: PromptRule<State>): PromptRule {
  return rule
}

export type RuleResult =
  | { expected: string; metrics?: Record<string, number | Record<string, number>>; notes?: string[] }
  /** Why the rule has no meaning for these prompts. */
  | { notApplicable: string; fix?: string }

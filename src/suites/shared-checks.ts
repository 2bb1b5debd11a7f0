import { toHaveCleanText, type CleanTextOptions } from '../checks/clean-text/check.js'
import { contentByRoles, type ContentOptions } from '../checks/content/check.js'
import type { Roles } from '../checks/content/sayings.js'
import { toSurviveTruncation } from '../checks/truncation/check.js'
import type { RunContext } from '../core/context.js'
import { NotApplicable } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { createHandle, feedOf, type Handle } from '../core/handle.js'
import { once } from '../core/values.js'
import { withFields } from '../data/fields.js'
import type { GroupOptions } from '../data/groups.js'
import type { Rows } from '../data/rows.js'
import type { AnyExample, PromptFormat } from '../formats/example.js'
import { formatOf, tokenize } from '../formats/tokenize.js'
import type { Row } from '../io/columns.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import { contextLengthOf } from '../tokenizers/context-length.js'
import type { Tokenizer } from '../tokenizers/tokenizer.js'
import type { SuiteCheck } from './suite.js'

export const TEXT_TITLE = 'no text is damaged'

type TokenizerFor = (context: RunContext) => Promise<Tokenizer | undefined>

/** The check of the text in some fields of each row: those that are trained on. Other checks find what is empty. */
export function textCheck(
  rows: Feed<Row>,
  fields: string[],
  groupBy: string | undefined,
  tokenizer?: TokenizerFor,
): SuiteCheck<CleanTextOptions> {
  const picked = createHandle(withFields(rows, fields))
  return {
    title: TEXT_TITLE,
    calls: async (tuning, context) =>
      invoke(toHaveCleanText, picked, { groupBy, required: [], tokenizer: await tokenizer?.(context), ...tuning }),
  }
}

export function contentCheck(
  data: Handle<unknown> | (() => Promise<Handle<unknown>>),
  { roles, groupBy, tokenizer }: { roles?: Roles; tokenizer?: TokenizerFor } & GroupOptions,
): SuiteCheck<ContentOptions> {
  return {
    title: 'no row holds a secret, degenerate text or broken markup',
    async calls(tuning, context) {
      const rows = typeof data === 'function' ? await data() : data
      return invoke(contentByRoles(roles), rows, { groupBy, tokenizer: await tokenizer?.(context), ...tuning })
    },
  }
}

/** Tokenized once, for all the checks that want it. */
export function sharedExamples(
  data: Rows,
  tokenizer: (() => Promise<Tokenizer>) | undefined,
  format: PromptFormat<AnyExample>,
): () => Promise<Handle<unknown>> {
  return once(async () => {
    const examples = feedOf(tokenize(data, { tokenizer: await tokenizer!(), format }))!
    return createHandle(shared(examples, { isDerived: true }))
  })
}

/** Where neither the format nor the model states a limit, the lengths are printed and nothing is judged. */
export function truncationCheck(
  examples: () => Promise<Handle<unknown>>,
  groupBy: string | undefined,
): Pick<SuiteCheck<GroupOptions>, 'calls' | 'afterwards'> {
  return {
    calls: async (tuning) => invoke(toSurviveTruncation, await examples(), { groupBy, ...tuning }),
    async afterwards() {
      const { maxLength, tokenizer } = (await formatOf(feedOf(await examples())!))!
      if (maxLength < Infinity || (await contextLengthOf(tokenizer))) return
      throw new NotApplicable(
        `No length limit is known: the format has no maxLength, and ${tokenizer.name} states none.`,
        {
          fix: "Give the format your trainer's, as in chatTemplate({ maxLength: 4096 }).",
        },
      )
    },
  }
}

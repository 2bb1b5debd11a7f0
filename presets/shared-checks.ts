import type { ExpectStatic } from 'vitest'
import type { CommonOptions } from '../matchers/adapter/define.js'
import type { CleanTextOptions } from '../matchers/to-have-clean-text.js'
import { NotApplicable } from '../src/core/errors.js'
import { transform, type Entry, type Feed } from '../src/core/feed.js'
import { createHandle, feedOf, type Handle } from '../src/core/handle.js'
import type { AnyExample } from '../src/prompts/example.js'
import { formatOf } from '../src/prompts/tokenize.js'
import type { Row } from '../src/sources/columns.js'
import type { GroupOptions } from '../src/sources/groups.js'
import { contextLengthOf } from '../src/tokenizers/context-length.js'
import type { Tokenizer } from '../src/tokenizers/tokenizer.js'
import type { Check } from './suite.js'

/** The check of the text in some fields of each row: those that are trained on. Other checks find what is empty. */
export function textCheck(
  rows: Feed<Row>,
  fields: string[],
  groupBy: string | undefined,
  tokenizer?: () => Promise<Tokenizer | undefined>,
): Check<CleanTextOptions> {
  // A missing side of a pair is empty text, also in a column of messages.
  const pick = (entry: Entry<Row>): Entry<Row> => ({
    ...entry,
    row: entry.row ?? entry.value,
    value: Object.fromEntries(fields.map((name) => [name, entry.value[name] === '' ? undefined : entry.value[name]])),
  })
  const picked = createHandle({ ...rows, read: (context) => transform(rows.read(context), pick) })
  return {
    title: 'no text is damaged',
    run: async (expect, tuning) =>
      expect(picked).toHaveCleanText({ groupBy, required: [], tokenizer: await tokenizer?.(), ...tuning }),
  }
}

/** Where neither the format nor the model states a limit, the lengths are printed and nothing is judged. */
export async function expectToSurvive(
  expect: ExpectStatic,
  examples: Handle<AnyExample>,
  options: GroupOptions & CommonOptions,
): Promise<void> {
  await expect(examples).toSurviveTruncation(options)
  const { maxLength, tokenizer } = (await formatOf(feedOf(examples)!))!
  if (maxLength < Infinity || (await contextLengthOf(tokenizer))) return
  throw new NotApplicable(`No length limit is known: the format has no maxLength, and ${tokenizer.name} states none.`, {
    fix: "Give the format your trainer's, as in chatTemplate({ maxLength: 4096 }).",
  })
}

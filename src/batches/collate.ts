import { isDeepStrictEqual } from 'node:util'
import type { Entry } from '../core/entry.js'
import { InputError, UsageError } from '../core/errors.js'
import { transform, withStep } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import { checkOptions, is, oneOf, wholeFrom } from '../core/options.js'
import { isRecord, kindOf } from '../core/values.js'
import { rowsOf, type Rows } from '../data/rows.js'
import {
  isAnyExample,
  isPairExample,
  padExamples,
  type AnyExample,
  type Example,
  type PadOptions,
} from '../formats/example.js'
import { formatOf, inGroups } from '../formats/tokenize.js'
import type { Batch } from './batch.js'

export interface CollateOptions {
  /** Default: 8. The last batch may be smaller. */
  batchSize?: number
  /** By default the format's own, or else the tokenizer's pad id, or else its EOS. */
  padId?: number
  /** By default the format's own, or else `right`. */
  side?: 'left' | 'right'
}

/** The examples that `collate` made a batch of, which know more than its tensors do. None for any other batch. */
export function examplesBehind({ madeOf = [] }: Batch): AnyExample[] {
  return madeOf.flatMap(([first]) => (isAnyExample(first?.value) ? [first.value] : []))
}

/** The rows of a changed batch still have their lines, unless they were moved or dropped, but no longer their examples. */
export function madeOfMapped({ value, madeOf }: Entry<unknown>, after: unknown): Entry<unknown>['madeOf'] {
  if (!isRecord(after)) return undefined
  const fields = Object.entries(value as Record<string, unknown[]>)
  if (fields.every(([name, field]) => isDeepStrictEqual(field, after[name]))) return madeOf
  const [name, rows] = fields[0]!
  const now = after[name]
  const isMoved = (row: unknown, i: number): boolean =>
    !isDeepStrictEqual(row, rows[i]) && rows.some((other) => isDeepStrictEqual(row, other))
  if (!Array.isArray(now) || now.length !== rows.length || now.some(isMoved)) return undefined
  return madeOf?.map((row) => row.map((entry) => ({ ...entry, value: undefined })))
}

/** Padded batches, with the format's own field names. Skipped examples are left out; checks report them. */
export function collate(examples: Rows<AnyExample>, options: CollateOptions = {}): Handle<Record<string, unknown>> {
  const feed = rowsOf('collate', examples)
  checkOptions('collate', options, { batchSize: wholeFrom(1), padId: is.integer, side: oneOf('left', 'right') })
  const { batchSize = 8, padId, side } = options
  return createHandle({
    description: withStep(feed, 'collated'),
    traits: { ...feed.traits, padId },
    madeOfMapped,
    fingerprint: () => Promise.resolve(undefined),
    async *read(context) {
      const format = await formatOf(feed)
      const { pad, eos } = format?.tokenizer.special ?? {}
      const kept = transform(feed.read({ ...context, timed: context.timed && 'input' }), (entry) =>
        asExample(entry).value.skipped === undefined ? asExample(entry) : undefined,
      )
      let batch = 0
      for await (const entries of inGroups(kept, batchSize)) {
        const group = entries.map(({ value }) => value)
        const value =
          format?.collate?.(group, { padId, side }) ??
          collateLikeTransformers(group, { padId: padId ?? pad ?? eos, side })
        yield [{ value, location: { batch: batch++ }, madeOf: entries.map((entry) => [{ ...entry, start: 0 }]) }]
      }
    },
  })
}

export function asExample(entry: Entry<unknown>): Entry<AnyExample> {
  if (isAnyExample(entry.value)) return entry as Entry<AnyExample>
  throw new InputError(`This item is ${kindOf(entry.value)}, but not an example.`, {
    location: entry.location,
    fix: 'Make examples with tokenize(data, { tokenizer, format }).',
  })
}

/** As TRL has them: labels for single examples, and for pairs all chosen rows, then all rejected, with a completion mask. */
function collateLikeTransformers(
  examples: AnyExample[],
  { padId, side = 'right' }: PadOptions,
): Record<string, number[][]> {
  if (padId === undefined) throw new UsageError('collate: no pad or EOS id is known. Give { padId }.')
  const pairs = examples.filter(isPairExample)
  if (pairs.length === 0) return padExamples(examples as Example[], 'labels', padId, side)
  return padExamples(
    [...pairs.map(({ chosen }) => chosen), ...pairs.map(({ rejected }) => rejected)],
    'mask',
    padId,
    side,
  )
}

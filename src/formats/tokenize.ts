import type { RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import { transform, withStep, type Feed } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import { checkOptions, is, required, rule } from '../core/options.js'
import { withRecipe, type Recipe } from '../core/recipe.js'
import { isRecord } from '../core/values.js'
import { isUnpaired, labelColumn, readLabel } from '../data/labels.js'
import { refuseHuge } from '../data/messages.js'
import { rowsOf, type Rows } from '../data/rows.js'
import { warnOfClassLater } from '../tokenizers/class-difference.js'
import type { EncoderDecoder } from '../tokenizers/engines/foreign.js'
import { asTokenizer, partsOf } from '../tokenizers/tokenizer.js'
import {
  bindFormat,
  checksumOf,
  isFormat,
  isPairExample,
  type AnyExample,
  type BoundFormat,
  type FormattedRow,
  type PromptFormat,
} from './example.js'

export interface TokenizeOptions<Out extends AnyExample> {
  tokenizer: EncoderDecoder
  format: PromptFormat<Out>
}

declare module '../core/feed.js' {
  interface Traits {
    /** Of examples, and of batches made from them. */
    format?: () => Promise<BoundFormat>
  }
}

export const FORMAT_RULE = rule('a format, such as chatTemplate()', isFormat)

const GROUP = 64

export function formatOf(feed: Feed<unknown>): Promise<BoundFormat> | undefined {
  return feed.traits?.format?.()
}

/** One example for each row. A row that the format skips gives an example that says so, and has no ids. */
export function tokenize<Out extends AnyExample>(data: Rows, options: TokenizeOptions<Out>): Handle<Out> {
  const feed = rowsOf('tokenize', data)
  checkOptions('tokenize', options, { tokenizer: required(is.checkedLater), format: required(FORMAT_RULE) })
  const tokenizer = asTokenizer('tokenize', options.tokenizer)
  let binding: Promise<BoundFormat<Out>> | undefined
  const format = (): Promise<BoundFormat<Out>> => (binding ??= bindFormat(options.format, tokenizer))
  const examples: Feed<Out> = {
    description: withStep(feed, options.format.name),
    traits: { format },
    fingerprint: () => Promise.resolve(undefined),
    read: async function* (context) {
      if (!context.part) warnOfClassLater(tokenizer, context)
      yield* makeExamples(feed, await format(), context)
    },
  }
  const recipe: Recipe = {
    step: 'tokenize',
    args: [createHandle(feed), { tokenizer, format: options.format }],
    secondsPerMb: partsOf(tokenizer).engine.fast ? 0.04 : 0.3,
    once: (context) => warnOfClassLater(tokenizer, context),
  }
  return createHandle(withRecipe(recipe, examples))
}

/**
 * Keeps a group or two in flight, so that the engine encodes one while the next is rendered. What a row that is read
 * ahead throws, it throws only in its turn, so that one past a `take` does no harm.
 */
async function* makeExamples<Out extends AnyExample>(
  feed: Feed<unknown>,
  format: BoundFormat<Out>,
  context: RunContext,
): Chunks<Out> {
  const [size, lanes] = context.timed ? [1, 1] : [GROUP, 3]
  const flying: { entries: Entry<unknown>[]; made: Promise<FormattedRow<Out>[]> }[] = []
  async function* land(): Chunks<Out> {
    const { entries, made } = flying.shift()!
    const together = await made.catch(() => undefined)
    const out: Entry<Out>[] = []
    for (const [i, entry] of entries.entries()) {
      // What came before a row that may throw or is skipped is delivered first, so that one past a `take` does no harm.
      if ((!together || together[i]!.skip) && out.length > 0) yield out.splice(0)
      const { example, remarks, skip }: FormattedRow<AnyExample> =
        together?.[i] ?? (await format.make([entry], context))[0]!
      const { location, row, value } = entry
      if (remarks?.length) example.noticed = { remarks, inTokens: checksumOf(example) }
      if (isRecord(value) && isUnpaired(value) && !isPairExample(example))
        example.label = readLabel(value[labelColumn(value)!], location)
      if (skip) context.faults.add(skip.fault, location, () => ({ note: skip.note, evidence: skip.evidence }))
      out.push({ value: example as Out, location, row: row ?? (value as Record<string, unknown>) })
    }
    yield out
    // A failure that no single row repeats is still one.
    await made
  }
  let failure: { error: unknown } | undefined
  async function* untilFailure(): Chunks<unknown> {
    try {
      yield* transform(feed.read({ ...context, columns: undefined, timed: context.timed && 'input' }), refuseHuge)
    } catch (error) {
      failure = { error }
    }
  }
  for await (const entries of inGroups(untilFailure(), size)) {
    const made = format.make(entries, context)
    made.catch(() => {})
    if (flying.push({ entries, made }) >= lanes) yield* land()
  }
  while (flying.length > 0) yield* land()
  if (failure) throw failure.error
}

export async function* inGroups<T>(chunks: Chunks<T>, size: number): Chunks<T> {
  let group: Entry<T>[] = []
  for await (const chunk of chunks) {
    for (const entry of chunk) {
      if (group.push(entry) < size) continue
      yield group
      group = []
    }
  }
  if (group.length > 0) yield group
}

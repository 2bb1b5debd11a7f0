import type { RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { UsageError } from '../core/errors.js'
import type { RowFault } from '../core/faults.js'
import type { Recipe } from '../core/recipe.js'
import type { Evidence } from '../core/report.js'
import { isRecord } from '../core/values.js'
import type { ChatTemplate } from '../templates/jinja/index.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'

/** Which turns the loss is meant to fall on. `completion` is what follows a row's prompt. */
export type TrainOn = 'assistant' | 'last' | 'completion' | 'all'

/**
 * A run of tokens, `[start, end)`. These names mean something to the checks:
 * `system`, `prompt`, `tool` and `context` are what others said; `answer` is what the model should say, and `stop` the
 * token that ends it. Tokens in no part, and parts of other names, are markup, which may be trained or not.
 */
export interface Part {
  name: string
  start: number
  end: number
  /** Of an `answer` or a `stop` that is left out of the loss on purpose, as by `trainOn: 'last'` or a weight of 0. */
  untrained?: boolean
  /** How many of its tokens the length limit took. A part that went whole has `start === end`. */
  lost?: number
}

/** The names of the parts that the loss must not fall on. */
export const SAID_BY_OTHERS: ReadonlySet<string> = new Set(['system', 'prompt', 'tool', 'context'])

/** A row as the trainer will see it, before padding. */
export interface Example {
  ids: number[]
  /** 1 where the token at the same position is predicted and counts towards the loss. */
  lossMask: number[]
  /** What was encoded, before any cut. */
  text: string
  /** In order. */
  parts: Part[]
  /** Present if the length limit took tokens: the `maxLength` that would have kept them all. */
  cut?: { neededLength: number }
  /** Of an unpaired preference: whether its answer is desirable. */
  label?: unknown
  /** Why the format leaves this row out. It then has no ids. */
  skipped?: string
  noticed?: Noticed
}

export interface PairExample {
  chosen: Example
  rejected: Example
  /** Where the trainer takes the answers to start. */
  promptLength: number
  skipped?: string
  noticed?: Noticed
}

/** What the format noticed about an example. It holds while the ids and the mask have this checksum. */
export interface Noticed {
  remarks: Remark[]
  inTokens: string
}

export type AnyExample = Example | PairExample

/** A fault that only the format can see. The matcher that owns its code reports it. */
export interface Remark {
  fault: RowFault
  note?: string
  position?: number
  side?: string
  evidence?: Evidence
}

/** What a format makes of one row. */
export interface FormattedRow<Out extends AnyExample> {
  example: Out
  remarks?: Remark[]
  /** For a skipped example: what every check reports, as `row-skipped` or `template-error`. */
  skip?: Remark
}

export interface PadOptions {
  padId: number | undefined
  side: 'left' | 'right' | undefined
}

/** A format with its tokenizer. */
export interface BoundFormat<Out extends AnyExample = AnyExample> {
  /** The one that the ids belong to: a copy, where the format adds tokens. */
  tokenizer: LoadedTokenizer
  maxLength: number
  trainOn: TrainOn
  template?: ChatTemplate
  /** One result for each entry, in order. A value of the wrong shape throws an InputError at its location. */
  make(entries: Entry<unknown>[], context: RunContext): Promise<FormattedRow<Out>[]>
  /** A batch with the trainer's own field names, padded as it pads unless the user said otherwise. Default: transformers'. */
  collate?(examples: Out[], padding: PadOptions): Record<string, unknown>
}

// Registered, because Vitest may load this package twice: once through Vite and once through Node.
const BIND = Symbol.for('vitest-llm-data.format')

/** How rows become examples. A format reproduces its trainer exactly, faults included; the matchers then report them. */
export interface PromptFormat<Out extends AnyExample = Example> {
  readonly name: string
  /** Of a format that renders a chat template: how, so that the template can be checked in the same way. */
  readonly rendering?: { template?: string; toolArguments?: 'as-is' | 'object'; variables?: Record<string, unknown> }
  /** @internal Without one, it runs only where it was made. */
  readonly recipe?: Recipe
  readonly [BIND]: (tokenizer: LoadedTokenizer) => BoundFormat<Out> | Promise<BoundFormat<Out>>
}

/** With `options`, the function of this name can make it again elsewhere. */
export function createFormat<Out extends AnyExample>(
  name: string,
  options: object | undefined,
  bind: PromptFormat<Out>[typeof BIND],
): PromptFormat<Out> {
  return { name, [BIND]: bind, recipe: options && { step: name, args: [options] } }
}

export function isFormat(value: unknown): value is PromptFormat<AnyExample> {
  return typeof (value as PromptFormat | undefined)?.[BIND] === 'function'
}

export async function bindFormat<Out extends AnyExample>(
  format: PromptFormat<Out>,
  tokenizer: LoadedTokenizer,
): Promise<BoundFormat<Out>> {
  return format[BIND](tokenizer)
}

/** For a format that writes EOS itself. */
export async function eosOf(caller: string, tokenizer: LoadedTokenizer): Promise<{ eos: number; eosText: string }> {
  const { eos } = tokenizer.special
  if (eos !== undefined) return { eos, eosText: tokenizer.idToToken(eos) ?? (await tokenizer.decode([eos])) }
  throw new UsageError(`${caller}: ${tokenizer.name} names no EOS token. Name one: loadTokenizer(source, { eos }).`, {
    options: ['eos'],
  })
}

function isExample(value: unknown): value is Example {
  return isRecord(value) && Array.isArray(value.ids) && Array.isArray(value.lossMask) && Array.isArray(value.parts)
}

export function isAnyExample(value: unknown): value is AnyExample {
  return isExample(value) || (isRecord(value) && isExample(value.chosen) && isExample(value.rejected))
}

export function isPairExample(example: AnyExample): example is PairExample {
  return 'chosen' in example
}

export function skippedExample(why: string): Example {
  return { ids: [], lossMask: [], text: '', parts: [], skipped: why }
}

export function skippedPair(why: string): PairExample {
  return { chosen: skippedExample(why), rejected: skippedExample(why), promptLength: 0, skipped: why }
}

/** Keeps the tokens `[from, to)`, and records what each part lost. */
export function cutExample(example: Example, from: number, to: number, neededLength = example.ids.length): Example {
  if (from <= 0 && to >= example.ids.length) return example
  const inside = (position: number): number => Math.min(Math.max(position, from), to)
  const parts = example.parts.map((part): Part => {
    const [start, end] = [inside(part.start), inside(part.end)]
    const lost = (part.lost ?? 0) + (part.end - part.start) - (end - start)
    return { ...part, start: start - from, end: end - from, ...(lost > 0 && { lost }) }
  })
  return {
    ...example,
    ids: example.ids.slice(from, to),
    lossMask: example.lossMask.slice(from, to),
    parts,
    cut: { neededLength },
  }
}

/** Rows filled to one width: by default that of the longest. */
export function padRows(
  rows: number[][],
  fill: number,
  side: 'left' | 'right',
  width = Math.max(...rows.map(({ length }) => length)),
): number[][] {
  return rows.map((row) => {
    const filling = Array.from({ length: width - row.length }, () => fill)
    return side === 'left' ? filling.concat(row) : row.concat(filling)
  })
}

/** Padded under transformers' names, with the loss as `labels` or as a `completion_mask`. */
export function padExamples(
  examples: Example[],
  loss: 'labels' | 'mask',
  padId: number,
  side: 'left' | 'right',
  width?: number,
): Record<string, number[][]> {
  const field = (values: (example: Example) => number[], fill: number): number[][] =>
    padRows(examples.map(values), fill, side, width)
  return {
    input_ids: field(({ ids }) => ids, padId),
    attention_mask: field(({ ids }) => ids.map(() => 1), 0),
    ...(loss === 'mask'
      ? { completion_mask: field(({ lossMask }) => lossMask, 0) }
      : { labels: field(({ ids, lossMask }) => ids.map((id, i) => (lossMask[i] ? id : -100)), -100) }),
  }
}

export function sidesOf(example: AnyExample): [side: string | undefined, example: Example][] {
  return isPairExample(example)
    ? [
        ['chosen', example.chosen],
        ['rejected', example.rejected],
      ]
    : [[undefined, example]]
}

export function checksumOf(example: AnyExample): string {
  let [a, b] = [1, 2]
  for (const [, { ids, lossMask }] of sidesOf(example)) {
    for (const list of [ids, lossMask]) {
      for (let i = 0; i <= list.length; i++) {
        // -1 ends a list.
        a = Math.imul(a ^ Number(list[i] ?? -1), 0x2c1b3c6d)
        a ^= a >>> 15
        b = (Math.imul(b, 0x297a2d39) + a) | 0
      }
    }
  }
  return `${a >>> 0}.${b >>> 0}`
}

export function remarksOn(example: AnyExample): Remark[] {
  return example.noticed && example.noticed.inTokens === checksumOf(example) ? example.noticed.remarks : []
}

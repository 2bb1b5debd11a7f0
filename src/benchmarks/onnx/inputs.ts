import { InputError, UsageError } from '../../core/errors.js'
import { quote } from '../../core/quote.js'
import type { Size } from '../model.js'
import type { GraphInput, PlannedInput } from './protocol.js'
import { ARRAYS } from './values.js'

/** All that decides what a model is fed. */
export interface Signature {
  name: string
  inputs: GraphInput[]
  /** Its config.json, or nothing. */
  config: Record<string, unknown>
  fill: Record<string, number>
}

const CACHE = /^past([._\d]|$)/
const IDS = /^(decoder_)?(input_?ids|token_?ids|tokens|ids|idx)$/i
const VALUES: [name: RegExp, values: PlannedInput['values']][] = [
  [/^((en|de)coder_)?(attention|input)_?mask$/i, { constant: 1 }],
  [/^(token_?type|segment)_?ids$/i, { constant: 0 }],
  [/^(position_?ids|cache_position)$/i, 'positions'],
  // Nothing is cached yet, and there are logits for every position, as in training.
  [/^(use_cache_branch|(num_)?logits_to_keep)$/, { constant: 0 }],
  [CACHE, { constant: 0 }],
]
/** Ids that nearly any vocabulary has. */
const FEW_IDS = 100

/** The input of token ids: by its name, or as the only matrix of integers that is nothing else. */
function idsOf({ name, inputs, fill }: Signature): GraphInput {
  const matrices = inputs.filter(({ type, shape }) => type.includes('int') && shape.length === 2)
  const unknown = matrices.filter(
    (input) => !Object.hasOwn(fill, input.name) && !VALUES.some(([known]) => known.test(input.name)),
  )
  const ids = matrices.find((input) => IDS.test(input.name)) ?? (unknown.length === 1 ? unknown[0] : undefined)
  if (ids) return ids
  throw new InputError('The model has no input of token ids, so it has no tokens to count.', {
    location: { file: name },
    evidence: `Its inputs: ${inputs.map(describe).join(', ')}`,
    fix: 'Export it with an input named input_ids, of integers, shaped [batch, sequence].',
  })
}

function describe({ name, type, shape }: GraphInput): string {
  return `${name} (${type} [${shape.map((axis) => (axis === '' ? '?' : axis)).join(', ')}])`
}

/** The axes that were fixed when the model was exported. */
export function fixedSize(signature: Signature): Partial<Size> {
  const [batchSize, sequenceLength] = idsOf(signature).shape.map((axis) =>
    typeof axis === 'number' ? axis : undefined,
  )
  return { batchSize, sequenceLength }
}

/** The first of these settings that the config has. */
export function setting({ config }: Signature, ...names: string[]): number | undefined {
  const all = { ...config, ...(config.text_config as object) } as Record<string, unknown>
  return names
    .map((name) => all[name])
    .find((value): value is number => Number.isSafeInteger(value) && (value as number) > 0)
}

/** The inputs of a first pass over full rows: no padding, and nothing cached. */
export function planInputs(signature: Signature, size: Size): PlannedInput[] {
  const { name: file, inputs, fill } = signature
  const stray = Object.keys(fill).find((name) => !inputs.some((input) => input.name === name))
  if (stray !== undefined) throw new UsageError(`onnxModel: fill names ${quote(stray)}, which is no input of ${file}.`)
  const ids = idsOf(signature)

  return inputs.map((input) => {
    const { name, type } = input
    const refuse = (problem: string, fix: string): never => {
      throw new InputError(problem, { location: { file }, evidence: describe(input), fix })
    }
    if (!Object.hasOwn(ARRAYS, type))
      refuse('An input is of a type that cannot be filled in.', 'Export the model without it.')
    const values = Object.hasOwn(fill, name)
      ? { constant: fill[name]! }
      : input === ids || IDS.test(name)
        ? { idsBelow: setting(signature, 'vocab_size') ?? FEW_IDS }
        : (VALUES.find(([known]) => known.test(name))?.[1] ??
          refuse(
            'It is not known what one of the inputs should hold.',
            'Give it a value: onnxModel(source, { fill: { name: 0 } }).',
          ))
    const dims = input.shape.map((axis, i) =>
      typeof axis === 'number'
        ? axis
        : ((CACHE.test(name) ? cacheAxis(signature, input, i, size) : plainAxis(ids, input, i, size)) ??
          refuse(
            `The length of axis ${i} of an input is not known.`,
            CACHE.test(name) ? "Put the model's config.json beside it." : 'Export the model with that axis fixed.',
          )),
    )
    return { name, type, dims, values }
  })
}

function plainAxis(ids: GraphInput, { name, shape }: GraphInput, i: number, size: Size): number | undefined {
  const axis = shape[i] as string
  if (name === 'cache_position' || /seq/i.test(axis) || (axis !== '' && axis === ids.shape[1] && i > 0))
    return size.sequenceLength
  if (i === 0 || /batch/i.test(axis)) return size.batchSize
  return i === 1 && shape.length <= 3 ? size.sequenceLength : undefined
}

/** A cache is [batch, heads, past, head size]; or has a 2 before that, for key and value; or has no axis of heads. */
function cacheAxis(signature: Signature, { shape }: GraphInput, i: number, { batchSize }: Size): number | undefined {
  const heads = setting(signature, 'num_attention_heads', 'n_head', 'num_heads')
  const axis = shape[i] as string
  if (i === (shape.length === 5 ? 1 : 0)) return /heads/.test(axis) ? heads && batchSize * heads : batchSize
  const named = shape.findIndex((each) => typeof each === 'string' && /seq|len/i.test(each))
  if (i === (named < 0 ? shape.length - 2 : named)) return 0
  if (i === shape.length - 3) return setting(signature, 'num_key_value_heads') ?? heads
  const width = setting(signature, 'hidden_size', 'n_embd', 'd_model')
  return setting(signature, 'head_dim', 'd_kv') ?? (width && heads && width / heads)
}

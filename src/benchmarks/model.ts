// What benchmarks need of a model, whichever runtime it has.
import type { Batch } from '../batches/batch.js'
import { InputError, UsageError } from '../core/errors.js'
import { figure } from '../core/numbers.js'
import { isRecord, kindOf } from '../core/values.js'

export interface Size {
  batchSize: number
  sequenceLength: number
}

/** `train` is a whole step: forward, loss, backward and the optimizer. */
export type Mode = 'train' | 'forward'

/** It holds no memory: each check loads it anew. */
export interface Model {
  readonly name: string
  readonly device: string
}

/** What really ran. */
export interface Work {
  device: string
  /** Of the matrix products, which under autocast is not that of the weights. */
  precision: string
  /** What the reader should know about it. */
  notes: string[]
}

/** A loaded model. Its methods throw `OutOfMemory`, after which it is of no more use. */
export interface Stepper {
  /** With a batch, the steps may be taken on that. */
  prepare(size: Size, batch?: Batch): Promise<Work>
  /** At least one, and gives the milliseconds of each. */
  steps(most: number): Promise<number[]>
  /** After the steps of one size: the most memory that they took, and how long it takes to copy the outputs. */
  costs(): Promise<{ peakBytes?: number; copyMs?: number }>
  stop(): Promise<void>
}

export interface ModelParts extends Model {
  /** With its version. */
  runtime: string
  /** The first is the default. */
  modes: readonly Mode[]
  /** The axes that were fixed when it was exported. */
  fixed: Partial<Size>
  /** The longest sequence, by its config. */
  positions: number | undefined
  /** Whether the device is SwiftShader, which imitates a GPU on the CPU. */
  emulated: boolean
  /** Of an ONNX graph: how many ran on the device, and how many were left to the CPU. */
  nodes?: { onDevice: number; elsewhere: number }
  notes: string[]
  load(mode: Mode, signal: AbortSignal | undefined): Stepper
}

export class OutOfMemory extends InputError {
  readonly outOfMemory = true
}

export function isOutOfMemory(error: unknown): boolean {
  return (error as OutOfMemory | undefined)?.outOfMemory === true
}

// Not a class or a private symbol, because Vitest may load this package twice.
const PARTS = Symbol.for('vitest-llm-data.model')

export function withParts<T extends Model>(model: T, parts: ModelParts): T {
  return Object.defineProperty(model, PARTS, { value: parts })
}

export function isModel(value: unknown): value is Model {
  return isRecord(value) && PARTS in value
}

export function modelParts(caller: string, value: unknown): ModelParts {
  if (!isModel(value))
    throw new UsageError(`${caller}: expected a model from pythonModel() or onnxModel(), but got ${kindOf(value)}.`)
  return (value as unknown as Record<symbol, ModelParts>)[PARTS]!
}

export function showSize({ batchSize, sequenceLength }: Size): string {
  return `${figure(batchSize)} × ${figure(sequenceLength)}`
}

/** The fix for a failure at a size that is longer than the model. */
export function tooLongFix({ positions }: ModelParts, { sequenceLength }: Size): string | undefined {
  return positions !== undefined && sequenceLength > positions
    ? `Use a sequence length of at most ${figure(positions)}, the number of positions in its config.`
    : undefined
}

import type { RunContext } from '../core/context.js'
import { InputError, UsageError } from '../core/errors.js'
import { figure } from '../core/numbers.js'
import { rule, wholeFrom, type Rules } from '../core/options.js'
import { fixedSize, planInputs, setting } from './onnx/inputs.js'
import type { ModelParts } from './onnx/model.js'
import { ModelProcess, RuntimeFailure } from './onnx/process.js'
import type { Size } from './onnx/protocol.js'
import { repeatStep, type Repeats } from './time-steps.js'

export interface SweepOptions extends Repeats {
  /** Default: 1, 8 and 32, or the one that the model is fixed to. */
  batchSizes?: readonly number[]
  /** Default: 128, or the one that the model is fixed or limited to. */
  sequenceLengths?: readonly number[]
}

const SIZES = rule(
  'an array of whole numbers from 1, with at least one',
  (value) => Array.isArray(value) && value.length > 0 && value.every((each) => wholeFrom(1).accepts(each)),
)
// One sample has no margin of error.
export const SWEEP_RULES: Rules<SweepOptions> = {
  batchSizes: SIZES,
  sequenceLengths: SIZES,
  batches: wholeFrom(2),
  warmup: wholeFrom(0),
}

export interface TimedRow extends Size {
  outcome: 'timed'
  /** How many forward passes were timed. */
  passes: number
  /** Total tokens over total time. */
  tokensPerSecond: number
  meanMs: number
  p50Ms: number
  p75Ms: number
  p99Ms: number
  /** Half of the 95% confidence interval of `meanMs`, as a share of it. */
  marginOfError: number
}

/** `not-tried` is at least as large, on both axes, as a size that ran out of memory. */
export type SweepRow = TimedRow | (Size & { outcome: 'out-of-memory' | 'not-tried' })

export function isTimed(row: SweepRow): row is TimedRow {
  return row.outcome === 'timed'
}

export function showSize({ batchSize, sequenceLength }: Size): string {
  return `${figure(batchSize)} × ${figure(sequenceLength)}`
}

function positionsOf(model: ModelParts): number | undefined {
  return setting(model, 'max_position_embeddings', 'n_positions')
}

function sizesOf(caller: string, model: ModelParts, options: SweepOptions): Size[] {
  const fixed = fixedSize(model)
  const axis = (
    what: string,
    given: readonly number[] | undefined,
    only: number | undefined,
    usual: number[],
  ): number[] => {
    if (only !== undefined && given?.some((each) => each !== only))
      throw new UsageError(
        `${caller}: ${model.name} takes only a ${what} of ${only}. Export it with that axis dynamic.`,
      )
    return [...new Set(given ?? (only === undefined ? usual : [only]))].sort((a, b) => a - b)
  }
  const batchSizes = axis('batch size', options.batchSizes, fixed.batchSize, [1, 8, 32])
  const lengths = axis('sequence length', options.sequenceLengths, fixed.sequenceLength, [
    Math.min(128, positionsOf(model) ?? 128),
  ])
  return lengths.flatMap((sequenceLength) => batchSizes.map((batchSize) => ({ batchSize, sequenceLength })))
}

/** Times the forward pass at each size, from the smallest. */
export async function sweep(
  caller: string,
  model: ModelParts,
  options: SweepOptions,
  { signal, progress }: RunContext,
): Promise<SweepRow[]> {
  const sizes = sizesOf(caller, model, options)
  const rows: SweepRow[] = []
  let host: ModelProcess | undefined
  try {
    for (const size of sizes) {
      Object.assign(progress, {
        unit: 'size',
        doLess: 'Time fewer or smaller sizes',
        done: rows.length,
        share: rows.length / sizes.length,
        stage: showSize(size),
      })
      if (rows.some((row) => !isTimed(row) && row.batchSize <= size.batchSize)) {
        rows.push({ ...size, outcome: 'not-tried' })
        continue
      }
      try {
        if (!host)
          await (host = new ModelProcess(signal)).ask('load', {
            file: model.file,
            device: model.device,
            profile: false,
          })
        rows.push(await timeSize(host, model, size, options))
      } catch (error) {
        if (!(error instanceof RuntimeFailure)) throw error
        if (!error.outOfMemory) throw failedAt(model, size, error)
        rows.push({ ...size, outcome: 'out-of-memory' })
        await host?.stop()
        host = undefined
      }
    }
    return rows
  } finally {
    await host?.stop()
  }
}

async function timeSize(host: ModelProcess, model: ModelParts, size: Size, repeats: Repeats): Promise<TimedRow> {
  await host.ask('prepare', planInputs(model, size))
  const { samplesCount, mean, p50, p75, p99, rme } = await repeatStep(() => host.ask('pass', null), repeats)
  return {
    ...size,
    outcome: 'timed',
    passes: samplesCount,
    // Not tinybench's `throughput`, a mean of rates, which hides the slow passes.
    tokensPerSecond: (size.batchSize * size.sequenceLength * 1000) / mean,
    meanMs: mean,
    p50Ms: p50,
    p75Ms: p75,
    p99Ms: p99,
    marginOfError: rme / 100,
  }
}

function failedAt(model: ModelParts, size: Size, { message }: RuntimeFailure): InputError {
  const positions = positionsOf(model)
  return new InputError(`The forward pass failed on ${model.device} at ${showSize(size)} tokens.`, {
    location: { file: model.name },
    evidence: message,
    fix:
      positions !== undefined && size.sequenceLength > positions
        ? `Use a sequence length of at most ${figure(positions)}, the number of positions in its config.json.`
        : 'Check that the model has that many positions, and was exported with dynamic batch and sequence axes.',
  })
}

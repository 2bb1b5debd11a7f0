import type { Batch } from '../batches/batch.js'
import type { RunContext } from '../core/context.js'
import { UsageError } from '../core/errors.js'
import { oneOf, rule, wholeFrom, type Rules } from '../core/options.js'
import { isOutOfMemory, showSize, type Mode, type ModelParts, type Size, type Stepper, type Work } from './model.js'
import { repeatStep, type Repeats } from './time-steps.js'

export interface SweepOptions extends Repeats {
  /** Default: 1, 8 and 32, or the one that the model is fixed to. */
  batchSizes?: readonly number[]
  /** Default: 128, or the one that the model is fixed or limited to. */
  sequenceLengths?: readonly number[]
  /** What to time. Default: `train`, a whole training step; for an ONNX model, `forward`. */
  mode?: Mode
}

const SIZES = rule(
  'an array of whole numbers from 1, with at least one',
  (value) => Array.isArray(value) && value.length > 0 && value.every((each) => wholeFrom(1).accepts(each)),
)
// One sample has no margin of error.
export const SWEEP_RULES: Rules<SweepOptions> = {
  batchSizes: SIZES,
  sequenceLengths: SIZES,
  mode: oneOf('train', 'forward'),
  batches: wholeFrom(2),
  warmup: wholeFrom(0),
}

export interface TimedRow extends Size {
  outcome: 'timed'
  /** How many steps, or forward passes, were timed. */
  passes: number
  /** Total tokens over total time. */
  tokensPerSecond: number
  meanMs: number
  p50Ms: number
  p75Ms: number
  p99Ms: number
  /** Half of the 95% confidence interval of `meanMs`, as a share of it. */
  marginOfError: number
  /** The most that the device held; for the CPU, the whole process. Left out where the runtime does not tell. */
  peakBytes?: number
  /** Where ONNX Runtime copies the outputs: about how much of `meanMs` that is. */
  copyShare?: number
}

/** `not-tried` is at least as large, on both axes, as a size that ran out of memory. */
export type SweepRow = TimedRow | (Size & { outcome: 'out-of-memory' | 'not-tried' })

export interface Sweep {
  mode: Mode
  rows: SweepRow[]
  /** Undefined if no size fits. */
  work: Work | undefined
}

export function isTimed(row: SweepRow): row is TimedRow {
  return row.outcome === 'timed'
}

export function modeOf(caller: string, { name, modes }: ModelParts, mode = modes[0]!): Mode {
  if (modes.includes(mode)) return mode
  throw new UsageError(`${caller}: ${name} is an ONNX model, which cannot train. Time a step with pythonModel().`)
}

function sizesOf(caller: string, model: ModelParts, options: SweepOptions): Size[] {
  const { fixed, positions = 128 } = model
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
  const lengths = axis('sequence length', options.sequenceLengths, fixed.sequenceLength, [Math.min(128, positions)])
  return lengths.flatMap((sequenceLength) => batchSizes.map((batchSize) => ({ batchSize, sequenceLength })))
}

/** Times the model at each size, from the smallest. With one size, `batch` may be a real one to time it on. */
export async function sweep(
  caller: string,
  model: ModelParts,
  options: SweepOptions & { batch?: Batch },
  { signal, progress }: RunContext,
): Promise<Sweep> {
  const [sizes, mode] = [sizesOf(caller, model, options), modeOf(caller, model, options.mode)]
  const rows: SweepRow[] = []
  let stepper: Stepper | undefined
  let work: Work | undefined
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
        stepper ??= model.load(mode, signal)
        work = await stepper.prepare(size, options.batch)
        rows.push(await timeSize(stepper, size, options))
      } catch (error) {
        if (!isOutOfMemory(error)) throw error
        rows.push({ ...size, outcome: 'out-of-memory' })
        await stepper?.stop()
        stepper = undefined
      }
    }
    return { mode, rows, work }
  } finally {
    await stepper?.stop()
  }
}

async function timeSize(stepper: Stepper, size: Size, repeats: Repeats): Promise<TimedRow> {
  const { samplesCount, mean, p50, p75, p99, rme } = await repeatStep((most) => stepper.steps(most), repeats)
  const { peakBytes, copyMs } = await stepper.costs()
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
    ...(peakBytes !== undefined && { peakBytes }),
    ...(copyMs !== undefined && { copyShare: Math.min(1, copyMs / mean) }),
  }
}

import { wholeBatchesOf } from '../batches/batches.js'
import { isModel, MODEL_RULES, onnxModel, type OnnxModel, type OnnxModelOptions } from '../benchmarks/onnx/model.js'
import { SWEEP_RULES, type SweepOptions } from '../benchmarks/sweep.js'
import type { Loader } from '../checks/common/options.js'
import { toKeepUpWith, type KeepUpOptions } from '../checks/keep-up/check.js'
import { toSustainThroughput } from '../checks/throughput/check.js'
import { UsageError } from '../core/errors.js'
import { createHandle } from '../core/handle.js'
import { checkOptions, either, is, rule } from '../core/options.js'
import { once } from '../core/values.js'
import { invoke } from '../run/check.js'
import { createSuite, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks {
  /** Without `tokensPerSecond` it prints the table, and fails only if no size runs. */
  throughput: { tokensPerSecond?: number } & SweepOptions
  keepsUp: Omit<KeepUpOptions, 'prefetch'>
  feedsStep: Omit<KeepUpOptions, 'batchSize' | 'sequenceLength'>
}

export interface BatchBenchmarksOptions
  extends SuiteOptions<Checks>, Pick<SweepOptions, 'batchSizes' | 'sequenceLengths'> {
  /** A model, or a source for `onnxModel`. */
  model?: OnnxModel | string | URL
  /** For a model that is given as a source. */
  device?: OnnxModelOptions['device']
  loader?: Loader
  /** The length of a real training step, which the loader must never starve. */
  stepMs?: number
}

const PRESET = 'describeBatchBenchmarks'
const VISITED_BATCHES = 1000

export function benchmarkSuite(options: BatchBenchmarksOptions): Suite {
  checkOptions(PRESET, options, {
    model: either(rule('a model from onnxModel()', isModel), is.path),
    device: MODEL_RULES.device,
    loader: is.checkedLater,
    stepMs: is.positive,
    batchSizes: SWEEP_RULES.batchSizes,
    sequenceLengths: SWEEP_RULES.sequenceLengths,
    ...SUITE_RULES,
  })
  const { model: given, device, stepMs, batchSizes, sequenceLengths } = options
  if (device !== undefined && isModel(given))
    throw new UsageError(`${PRESET}: this model has its device already. Give device to onnxModel().`)
  if (given === undefined && (device ?? batchSizes ?? sequenceLengths) !== undefined)
    throw new UsageError(`${PRESET}: device, batchSizes and sequenceLengths need a model.`)
  if (stepMs !== undefined && options.loader === undefined) throw new UsageError(`${PRESET}: stepMs needs a loader.`)

  const model = once(async () => (isModel(given) ? given : onnxModel(given!, { device })))
  const loader = options.loader === undefined ? undefined : createHandle(wholeBatchesOf(PRESET, options.loader))
  const noModel = given === undefined && 'the option model'
  const noLoader = !loader && 'the option loader'

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'batch benchmarks',
    visited: noLoader || (() => [loader!.take(VISITED_BATCHES)]),
    checks: {
      throughput: {
        title: 'the forward pass, by batch size and sequence length',
        runs: 'apart',
        lacks: noModel,
        calls: async ({ tokensPerSecond, warn = [], ...tuning }) =>
          invoke(toSustainThroughput, await model(), tokensPerSecond ?? 1, {
            batchSizes,
            sequenceLengths,
            ...tuning,
            warn: tokensPerSecond === undefined ? [...warn, 'too-slow'] : warn,
          }),
      },
      keepsUp: {
        title: 'the loader outruns the forward pass',
        runs: 'apart',
        lacks: noModel || noLoader,
        calls: async (tuning) => invoke(toKeepUpWith, loader, await model(), tuning),
      },
      feedsStep: {
        title: 'the loader never starves a training step',
        runs: 'apart',
        lacks: noLoader || (stepMs === undefined && 'the option stepMs'),
        calls: (tuning) => invoke(toKeepUpWith, loader, { stepMs: stepMs! }, tuning),
      },
    },
  })
}

import { wholeBatchesOf } from '../batches/batches.js'
import { isModel, type Model } from '../benchmarks/model.js'
import { MODEL_RULES, onnxModel, type OnnxModelOptions } from '../benchmarks/onnx/model.js'
import { isPythonModel, pythonModel, TORCH_DEVICE, type PythonModelOptions } from '../benchmarks/pytorch/model.js'
import { SWEEP_RULES, type SweepOptions } from '../benchmarks/sweep.js'
import type { Loader } from '../checks/common/options.js'
import { toKeepUpWith, type KeepUpOptions } from '../checks/keep-up/check.js'
import { toSustainThroughput } from '../checks/throughput/check.js'
import { UsageError } from '../core/errors.js'
import { createHandle } from '../core/handle.js'
import { checkOptions, either, is, rule } from '../core/options.js'
import { once } from '../core/values.js'
import { isTarget } from '../io/python/target.js'
import { invoke } from '../run/check.js'
import { modelCheck, type ModelChecks } from './model-check.js'
import { createSuite, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks extends ModelChecks {
  /** Without `tokensPerSecond` it prints the table, and fails only if no size runs. */
  throughput: { tokensPerSecond?: number } & SweepOptions
  keepsUp: KeepUpOptions
  feedsStep: Omit<KeepUpOptions, 'mode' | 'batchSize' | 'sequenceLength'>
}

export interface BatchBenchmarksOptions
  extends SuiteOptions<Checks>, Pick<SweepOptions, 'mode' | 'batchSizes' | 'sequenceLengths'> {
  /** A model, a target for `pythonModel`, or a source for `onnxModel`. */
  model?: Model | string | URL
  /** For a model that is given as a target or a source. */
  device?: PythonModelOptions['device'] | OnnxModelOptions['device']
  loader?: Loader
  /** The length of a real training step, which the loader must never starve. */
  stepMs?: number
}

const PRESET = 'describeBatchBenchmarks'
const VISITED_BATCHES = 1000

export function benchmarkSuite(options: BatchBenchmarksOptions): Suite {
  checkOptions(PRESET, options, {
    model: either(rule('a model from pythonModel() or onnxModel()', isModel), is.path),
    device: isTarget(options?.model) ? TORCH_DEVICE : MODEL_RULES.device,
    mode: SWEEP_RULES.mode,
    loader: is.checkedLater,
    stepMs: is.positive,
    batchSizes: SWEEP_RULES.batchSizes,
    sequenceLengths: SWEEP_RULES.sequenceLengths,
    ...SUITE_RULES,
  })
  const { model: given, device, mode, stepMs, batchSizes, sequenceLengths } = options
  if (device !== undefined && isModel(given))
    throw new UsageError(`${PRESET}: this model has its device already. Give device where it is made.`)
  if (given === undefined && (device ?? mode ?? batchSizes ?? sequenceLengths) !== undefined)
    throw new UsageError(`${PRESET}: device, mode, batchSizes and sequenceLengths need a model.`)
  if (stepMs !== undefined && options.loader === undefined) throw new UsageError(`${PRESET}: stepMs needs a loader.`)

  const isTorch = isTarget(given) || isPythonModel(given)
  const load = isTarget(given) ? pythonModel : onnxModel
  const model = once(async () => (isModel(given) ? given : load(given as string, { device: device as 'cpu' })))
  const work = isTorch && mode !== 'forward' ? 'the training step' : 'the forward pass'
  const loader = options.loader === undefined ? undefined : createHandle(wholeBatchesOf(PRESET, options.loader))
  const noModel = given === undefined && 'the option model'
  const noLoader = !loader && 'the option loader'

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'batch benchmarks',
    visited: noLoader || (() => [loader!.take(VISITED_BATCHES)]),
    checks: {
      throughput: {
        title: `${work}, by batch size and sequence length`,
        runs: 'apart',
        lacks: noModel,
        calls: async ({ tokensPerSecond, warn = [], ...tuning }) =>
          invoke(toSustainThroughput, await model(), tokensPerSecond ?? 1, {
            mode,
            batchSizes,
            sequenceLengths,
            ...tuning,
            warn: tokensPerSecond === undefined ? [...warn, 'too-slow'] : warn,
          }),
      },
      keepsUp: {
        title: `the loader outruns ${work}`,
        runs: 'apart',
        lacks: noModel || noLoader,
        calls: async (tuning) => invoke(toKeepUpWith, loader, await model(), { mode, ...tuning }),
      },
      feedsStep: {
        title: 'the loader never starves a training step',
        runs: 'apart',
        lacks: noLoader || (stepMs === undefined && 'the option stepMs'),
        calls: (tuning) => invoke(toKeepUpWith, loader, { stepMs: stepMs! }, tuning),
      },
      model: {
        ...modelCheck({ model: isTorch ? model : undefined, batches: loader && (async () => loader) }),
        runs: 'apart',
      },
    },
  })
}

import type { KeepUpOptions } from '../matchers/to-keep-up-with.js'
import type { Loader } from '../matchers/types.js'
import { batchesOf } from '../src/batches/batches.js'
import { isModel, MODEL_RULES, onnxModel, type OnnxModel, type OnnxModelOptions } from '../src/benchmarks/onnx/model.js'
import { SWEEP_RULES, type SweepOptions } from '../src/benchmarks/sweep.js'
import { UsageError } from '../src/core/errors.js'
import { createHandle, type Handle } from '../src/core/handle.js'
import { checkOptions, either, is, rule } from '../src/core/options.js'
import { declareSuite, SUITE_RULES, type SuiteOptions } from './suite.js'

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

/** A model's throughput by batch size and sequence length, and whether a loader keeps up. */
export function describeBatchBenchmarks(options: BatchBenchmarksOptions): void {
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

  let loading: Promise<OnnxModel> | undefined
  const model = async (): Promise<OnnxModel> => (isModel(given) ? given : (loading ??= onnxModel(given!, { device })))
  const loader = (
    options.loader === undefined ? undefined : createHandle(batchesOf(PRESET, options.loader))
  ) as Handle<object>
  const noModel = given === undefined && 'the option model'
  const noLoader = !loader && 'the option loader'

  declareSuite<Checks>(PRESET, 'batch benchmarks', options, {
    throughput: {
      title: 'the forward pass, by batch size and sequence length',
      lacks: noModel,
      run: async (expect, { tokensPerSecond, warn = [], ...tuning }) =>
        expect(await model()).toSustainThroughput(tokensPerSecond ?? 1, {
          batchSizes,
          sequenceLengths,
          ...tuning,
          warn: tokensPerSecond === undefined ? [...warn, 'too-slow'] : warn,
        }),
    },
    keepsUp: {
      title: 'the loader outruns the forward pass',
      lacks: noModel || noLoader,
      run: async (expect, tuning) => expect(loader).toKeepUpWith(await model(), tuning),
    },
    feedsStep: {
      title: 'the loader never starves a training step',
      lacks: noLoader || (stepMs === undefined && 'the option stepMs'),
      run: (expect, tuning) => expect(loader).toKeepUpWith({ stepMs: stepMs! }, tuning),
    },
  })
}

import { batchesOf } from '../src/batches/batches.js'
import { isModel, modelParts, type OnnxModel } from '../src/benchmarks/onnx/model.js'
import { checkAgainstModel, checkAgainstStep } from '../src/checks/keep-up.js'
import { UsageError } from '../src/core/errors.js'
import { checkOptions, is, required, rule, wholeFrom } from '../src/core/options.js'
import { defineMatcher } from './adapter/define.js'

/** What takes the batches: a model, or a training step of a known length. */
export type Consumer = OnnxModel | { stepMs: number }

export interface KeepUpOptions {
  /** How much faster the loader must be, as a share: 0.2 is 20%. Default: 0. */
  margin?: number
  /** How many batches to time. Default: 100. */
  batches?: number
  /** How many batches to read first, untimed. Default: 1, which leaves out the loader's start. */
  warmup?: number
  /** With `stepMs`: how many batches the loader makes ahead, `num_workers * prefetch_factor`. Default: 16. */
  prefetch?: number
  /** With a model: the size to time it at. Default: the rows of the loader's first batch. */
  batchSize?: number
  /** Default: the mean length of the loader's rows. */
  sequenceLength?: number
}

export const toKeepUpWith = defineMatcher<[consumer: Consumer], KeepUpOptions>({
  name: 'toKeepUpWith',
  subject: 'loader',
  parameters: { consumer: { ...is.object, wants: 'a model from onnxModel(), or { stepMs }' } },
  options: {
    margin: rule('a share from 0, such as 0.2 for 20%', (value) => value === 0 || is.positive.accepts(value)),
    batches: is.countOrAll,
    warmup: wholeFrom(0),
    prefetch: wholeFrom(1),
    batchSize: wholeFrom(1),
    sequenceLength: wholeFrom(1),
  },
  prints: () => true,
  check({ name, subject, options, context }, consumer) {
    if (isModel(subject)) throw new UsageError(`${name}: the loader comes first: expect(loader).${name}(model).`)
    const { margin = 0, batches = 100, warmup = 1, prefetch, batchSize, sequenceLength } = options
    const feed = batchesOf(name, subject)
    if (isModel(consumer)) {
      if (prefetch !== undefined)
        throw new UsageError(`${name}: prefetch is for { stepMs }. With a model, rates are compared.`)
      return checkAgainstModel(
        feed,
        modelParts(name, consumer),
        { margin, batches, warmup, batchSize, sequenceLength },
        context,
      )
    }
    checkOptions(`${name}, in its first argument`, consumer, { stepMs: required(is.positive) })
    if ((batchSize ?? sequenceLength) !== undefined)
      throw new UsageError(`${name}: batchSize and sequenceLength are for a model.`)
    return checkAgainstStep(feed, consumer.stepMs, { margin, batches, warmup, prefetch }, context)
  },
})

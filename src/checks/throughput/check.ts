import { batchesOf } from '../../batches/batches.js'
import { isModel, modelParts } from '../../benchmarks/model.js'
import { SWEEP_RULES, type SweepOptions } from '../../benchmarks/sweep.js'
import { UsageError } from '../../core/errors.js'
import { checkOptions, is, wholeFrom } from '../../core/options.js'
import type { Text } from '../../data/text.js'
import { isEncoderDecoder } from '../../tokenizers/engines/foreign.js'
import type { Check } from '../check.js'
import { onText } from '../common/on-text.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from '../common/options.js'
import { checkModelThroughput } from './model.js'
import { checkLoaderThroughput, checkTokenizerThroughput } from './rates.js'

export interface LoaderThroughputOptions extends SpecialIdOptions {
  /** How many batches to time. Default: 50. */
  batches?: number
  /** How many batches to read first, untimed. Default: 1, which leaves out the loader's start. */
  warmup?: number
}

export interface TokenizerThroughputOptions {
  /** The text to encode. */
  on: Text
}

const LOADER_RULES = { batches: is.countOrAll, warmup: wholeFrom(0), ...SPECIAL_ID_RULES }

export const toSustainThroughput: Check<
  [tokensPerSecond: number],
  LoaderThroughputOptions & Partial<TokenizerThroughputOptions> & SweepOptions
> = {
  name: 'toSustainThroughput',
  subject: (subject) => (isModel(subject) ? 'model' : isEncoderDecoder(subject) ? 'tokenizer' : 'loader'),
  parameters: { tokensPerSecond: is.positive },
  options: { ...SWEEP_RULES, ...LOADER_RULES, on: is.checkedLater },
  prints: () => true,
  plan({ name, subject, options, context }, least) {
    const { on, batches = 50, warmup = 1, batchSizes, sequenceLengths, mode } = options
    if (isModel(subject)) {
      const misplaced = ['on', ...Object.keys(SPECIAL_ID_RULES)].find((option) => option in options)
      if (misplaced) throw new UsageError(`${name}: ${misplaced} is not for a model, which is timed on made-up ids.`)
      const sweep = { batchSizes, sequenceLengths, mode, batches: options.batches, warmup: options.warmup }
      checkOptions(name, sweep, SWEEP_RULES)
      return checkModelThroughput(modelParts(name, subject), least, sweep, context)
    }
    if (batchSizes ?? sequenceLengths ?? mode)
      throw new UsageError(`${name}: mode, batchSizes and sequenceLengths are for a model.`)
    if (isEncoderDecoder(subject)) {
      const misplaced = Object.keys(LOADER_RULES).find((option) => option in options)
      if (on === undefined) throw new UsageError(`${name}: to time a tokenizer, give it text: { on: corpus(...) }.`)
      if (misplaced)
        throw new UsageError(
          `${name}: ${misplaced} is for a loader. A tokenizer is timed on all of its text; limit that with .take(n).`,
        )
      return checkTokenizerThroughput(onText(name, subject, on), least, context)
    }
    if (on !== undefined) throw new UsageError(`${name}: on is for a tokenizer. A loader brings its own data.`)
    const feed = batchesOf(name, subject)
    return checkLoaderThroughput(feed, least, { ...specialIds(name, feed, options), batches, warmup }, context)
  },
}

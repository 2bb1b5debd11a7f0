// Measurements that a script calls, and that give figures in place of a verdict.
import { runGate } from '../checks/gate/check.js'
import { defineGate, GATE_RULES, type GateOptions } from '../checks/gate/options.js'
import type { ComparisonReport } from '../checks/gate/report.js'
import { createContext, finishWithoutVerdict, type RunContext } from '../core/context.js'
import { UsageError } from '../core/errors.js'
import { executionOf, EXECUTOR_RULES, type ExecutorOptions } from '../core/executor.js'
import { checkOptions, is, listOf, oneOf, wholeFrom, type Rules } from '../core/options.js'
import { documentsOf, type Text } from '../data/text.js'
import type { EncoderDecoder } from '../tokenizers/engines/foreign.js'
import {
  isOfMorphemes,
  measuresFor,
  SPLIT_METRICS,
  splitMetrics,
  type SplitMetric,
} from '../tokenizers/splits/metrics.js'
import { countMorphemes } from '../tokenizers/splits/morph-score.js'
import { MORPHEMES_RULE, morphemesOf, readMorphemes, type Morphemes } from '../tokenizers/splits/morphemes.js'
import { scriptCosts } from '../tokenizers/splits/scripts.js'
import { allMetrics, type TokenizerMetrics } from '../tokenizers/statistics/metrics.js'
import { encodeRepeatedly, refuseUnstable } from '../tokenizers/statistics/repeats.js'
import { statisticsOf } from '../tokenizers/statistics/shared.js'
import { asTokenizer } from '../tokenizers/tokenizer.js'
import { spread } from './parts/spread.js'

function contextFor(options: ExecutorOptions): RunContext {
  return { ...createContext(), spread, run: {}, execution: { ...executionOf(options), insists: true } }
}

export interface MeasureOptions extends ExecutorOptions {
  /** Also encode the text this many times, for `throughputMibS`. Ids that differ between repeats throw. */
  repeats?: number
  /** The metrics of splitting to add. One that has no meaning on this text is left out. */
  metrics?: readonly SplitMetric[]
  /** Words in segments, for `morphScore` and `morphPrecision`. */
  morphemes?: Morphemes
  /** Also give the cost of each Unicode script. */
  scripts?: boolean
}

const MEASURE_RULES: Rules<MeasureOptions> = {
  repeats: wholeFrom(1),
  metrics: listOf(`an array of ${SPLIT_METRICS.join(', ')}`, oneOf(...SPLIT_METRICS)),
  morphemes: MORPHEMES_RULE,
  scripts: is.boolean,
  ...EXECUTOR_RULES,
}

/** Encodes without special tokens, padding or truncation, decodes again, and measures both. */
export async function measureTokenizer(
  tokenizer: EncoderDecoder,
  text: Text,
  options: MeasureOptions = {},
): Promise<TokenizerMetrics> {
  const loaded = asTokenizer('measureTokenizer', tokenizer)
  const feed = documentsOf('measureTokenizer', text)
  checkOptions('measureTokenizer', options, MEASURE_RULES)
  if (options.executor && options.repeats !== undefined)
    throw new UsageError('measureTokenizer: repeats times this machine, so it cannot be given with executor.')
  const { metrics: asked = [], morphemes, scripts } = options
  if (!morphemes && asked.some(isOfMorphemes))
    throw new UsageError(`measureTokenizer: ${asked.find(isOfMorphemes)} needs the option morphemes.`)
  const context = contextFor(options)
  const words = morphemes && (await readMorphemes(morphemesOf('measureTokenizer', morphemes), context))
  const statistics = await statisticsOf(loaded, feed, true, context, measuresFor(asked, scripts))
  const splits = { ...statistics.splits, ...(words && { morphemes: await countMorphemes(loaded, words, context) }) }
  const metrics = {
    ...allMetrics(statistics),
    ...splitMetrics(splits, [...asked, ...SPLIT_METRICS.filter(isOfMorphemes)]),
    ...(scripts && { scripts: scriptCosts([splits.scripts!]) }),
  }
  await finishWithoutVerdict(context)
  if (options.repeats === undefined) return metrics
  const repeats = await encodeRepeatedly(loaded, feed, { repeats: options.repeats }, context)
  refuseUnstable(loaded.name, repeats)
  return { ...metrics, throughputMibS: repeats.throughputMibS }
}

/** Runs the gate of `toRankFirst` without Vitest, and returns its report, pass or fail. */
export async function compareTokenizers(candidate: EncoderDecoder, options: GateOptions): Promise<ComparisonReport> {
  const tokenizer = asTokenizer('compareTokenizers', candidate)
  checkOptions('compareTokenizers', options, GATE_RULES)
  return (await runGate(tokenizer, defineGate('compareTokenizers', options), contextFor(options))).comparison
}

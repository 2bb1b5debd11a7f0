// Measurements that a script calls, and that give figures in place of a verdict.
import { runGate } from '../checks/gate/check.js'
import { defineGate, GATE_RULES, type GateOptions } from '../checks/gate/options.js'
import type { ComparisonReport } from '../checks/gate/report.js'
import { createContext, finishWithoutVerdict, type RunContext } from '../core/context.js'
import { UsageError } from '../core/errors.js'
import { executionOf, EXECUTOR_RULES, type ExecutorOptions } from '../core/executor.js'
import { checkOptions, wholeFrom } from '../core/options.js'
import { documentsOf, type Text } from '../data/text.js'
import type { EncoderDecoder } from '../tokenizers/engines/foreign.js'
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
}

/** Encodes without special tokens, padding or truncation, decodes again, and measures both. */
export async function measureTokenizer(
  tokenizer: EncoderDecoder,
  text: Text,
  options: MeasureOptions = {},
): Promise<TokenizerMetrics> {
  const loaded = asTokenizer('measureTokenizer', tokenizer)
  const feed = documentsOf('measureTokenizer', text)
  checkOptions('measureTokenizer', options, { repeats: wholeFrom(1), ...EXECUTOR_RULES })
  if (options.executor && options.repeats !== undefined)
    throw new UsageError('measureTokenizer: repeats times this machine, so it cannot be given with executor.')
  const context = contextFor(options)
  const metrics = allMetrics(await statisticsOf(loaded, feed, true, context))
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

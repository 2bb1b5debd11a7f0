import { batchesOf, wholeBatchesOf } from '../../batches/batches.js'
import { paddingIdsOf } from '../../batches/padding.js'
import { watchSize } from '../../benchmarks/loader-size.js'
import {
  isModel,
  modelParts,
  showSize,
  type Mode,
  type Model,
  type ModelParts,
  type Size,
} from '../../benchmarks/model.js'
import { replay, waitShare } from '../../benchmarks/starvation.js'
import { modeOf, SWEEP_RULES, type TimedRow } from '../../benchmarks/sweep.js'
import { timeLoader } from '../../benchmarks/time-loader.js'
import type { RunContext } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { checkOptions, is, required, rule, wholeFrom } from '../../core/options.js'
import { finding, type Finding, type Summary } from '../../core/report.js'
import type { Check } from '../check.js'
import { sweepParts, timedSweep } from '../throughput/model.js'
import {
  loaderFigures,
  loaderNotes,
  loaderRead,
  perSecond,
  SLOW_LOADER,
  timedFigure,
  tooSlow,
} from '../throughput/rates.js'
import { rateChart } from '../views/charts.js'

interface Options {
  batches: number
  warmup: number
  margin: number
  prefetch: number | undefined
}

const CHECK = 'toKeepUpWith'
/** What eight workers of a DataLoader hold by default. It also covers the bursts of sixteen. */
const USUAL_PREFETCH = 16

const ms = (value: number): string => `${value.toFixed(1)} ms`

/** What takes the batches: a model, or a training step of a known length. */
export type Consumer = Model | { stepMs: number }

export interface KeepUpOptions {
  /** How much faster the loader must be, as a share: 0.2 is 20%. Default: 0. */
  margin?: number
  /** How many batches to time. Default: 100. */
  batches?: number
  /** How many batches to read first, untimed. Default: 1, which leaves out the loader's start. */
  warmup?: number
  /** How many batches the loader makes ahead, `num_workers * prefetch_factor`. Default: 16. */
  prefetch?: number
  /** With a model: what to time. Default: `train`; for an ONNX model, `forward`. */
  mode?: Mode
  /** With a model: a size to time it at, on made-up ids. Default: the rows of the loader's first batch. */
  batchSize?: number
  /** Default: the mean length of the loader's rows. */
  sequenceLength?: number
}

export const toKeepUpWith: Check<[consumer: Consumer], KeepUpOptions> = {
  name: 'toKeepUpWith',
  subject: 'loader',
  parameters: { consumer: { ...is.object, wants: 'a model from pythonModel() or onnxModel(), or { stepMs }' } },
  options: {
    margin: rule('a share from 0, such as 0.2 for 20%', (value) => value === 0 || is.positive.accepts(value)),
    batches: is.countOrAll,
    warmup: wholeFrom(0),
    prefetch: wholeFrom(1),
    mode: SWEEP_RULES.mode,
    batchSize: wholeFrom(1),
    sequenceLength: wholeFrom(1),
  },
  prints: () => true,
  plan({ name, subject, options, context }, consumer) {
    if (isModel(subject)) throw new UsageError(`${name}: the loader comes first: expect(loader).${name}(model).`)
    const { margin = 0, batches = 100, warmup = 1, prefetch, mode, batchSize, sequenceLength } = options
    const feed = batchesOf(name, subject)
    if (isModel(consumer)) {
      const model = modelParts(name, consumer)
      const settings = { margin, batches, warmup, prefetch, batchSize, sequenceLength, mode: modeOf(name, model, mode) }
      return checkAgainstModel([feed, wholeBatchesOf(name, subject)], model, settings, context)
    }
    checkOptions(`${name}, in its first argument`, consumer, { stepMs: required(is.positive) })
    if ((mode ?? batchSize ?? sequenceLength) !== undefined)
      throw new UsageError(`${name}: mode, batchSize and sequenceLength are for a model.`)
    return checkAgainstStep(feed, consumer.stepMs, { margin, batches, warmup, prefetch }, context)
  },
}

/** The loader is timed first and the model after it, so that neither takes the other's processors. */
async function checkAgainstModel(
  [feed, whole]: [Feed<unknown>, Feed<unknown>],
  model: ModelParts,
  options: Options & Partial<Size> & { mode: Mode },
  context: RunContext,
): Promise<Summary> {
  const { batches, warmup, margin, mode, prefetch = USUAL_PREFETCH } = options
  const watch = watchSize(feed, whole)
  const timing = await timeLoader(watch.watched, { ...paddingIdsOf(feed, {}), batches, warmup }, context)
  const usual = await watch.usual(timing, context)
  // Only a model that can train takes a loader's own fields.
  const isReal = model.modes.includes('train') && (options.batchSize ?? options.sequenceLength) === undefined
  const { rows } = usual.batch.ids
  const own = isReal ? { batchSize: rows.length, sequenceLength: rows[0]!.length } : usual.size
  const sizes = {
    batchSizes: [options.batchSize ?? model.fixed.batchSize ?? own.batchSize],
    sequenceLengths: [options.sequenceLength ?? model.fixed.sequenceLength ?? own.sequenceLength],
  }

  const sweep = await timedSweep(CHECK, model, { ...sizes, mode, batch: isReal ? usual.batch : undefined }, context)
  const step = sweep.rows[0] as TimedRow
  const least = step.tokensPerSecond * (1 + margin)
  const ratio = timing.tokensPerSecond / step.tokensPerSecond
  const waiting = waitShare(timing.waitsMs, (timing.tokens / timing.batches / step.tokensPerSecond) * 1000, prefetch)
  const realShare = (timing.realTokensPerSecond ?? timing.tokensPerSecond) / timing.tokensPerSecond
  const realTokensPerSecond = step.tokensPerSecond * (1 - waiting) * realShare
  const padding =
    timing.realTokensPerSecond === undefined ? 'Nothing marks any padding' : `Padding is ${percent(1 - realShare)}`
  context.views?.push(rateChart(timing, { label: 'needed by the model', value: least }))
  const swept = sweepParts(model, sweep)
  return {
    checked: timing.batches,
    read: `${loaderRead(feed, timing, options)}; ${swept.read}`,
    expected: `at least ${perSecond(timedFigure(least, timing.tokensPerSecond))}: the ${mode === 'train' ? 'training step' : 'forward pass'} at ${showSize(step)}${margin > 0 ? `, plus ${percent(margin)}` : ''}`,
    measured: `${perSecond(timedFigure(timing.tokensPerSecond, least))}, which is ${timedFigure(ratio, 1 + margin)} times the model's rate`,
    metrics: {
      ...swept.metrics,
      loader: loaderFigures(timing),
      ratio,
      margin,
      waitShare: waiting,
      realTokensPerSecond,
    },
    tables: swept.tables,
    notes: [
      `The device would wait ${percent(waiting)} of the time, with a prefetch of ${plural(prefetch, 'batch')}. ${padding}, which leaves ${timedFigure(realTokensPerSecond)} real tokens per second.`,
      ...swept.notes,
      ...loaderNotes(timing, options),
    ],
    findings: tooSlow(timing.tokensPerSecond, least, SLOW_LOADER),
  }
}

async function checkAgainstStep(
  feed: Feed<unknown>,
  stepMs: number,
  options: Options,
  context: RunContext,
): Promise<Summary> {
  const { batches, warmup, margin, prefetch = USUAL_PREFETCH } = options
  const timing = await timeLoader(feed, { ...paddingIdsOf(feed, {}), batches, warmup }, context)
  const allowedMs = stepMs / (1 + margin)
  const meanMs = (timing.seconds * 1000) / timing.batches
  const { steps, waitedMs, first, neededPrefetch } = replay(timing.waitsMs, allowedMs, prefetch)
  const needed = (timing.tokens / timing.batches / allowedMs) * 1000
  context.views?.push(rateChart(timing, { label: 'needed by the step', value: needed }))

  const findings: Finding[] = []
  const notes = loaderNotes(timing, options)
  // Batches that are ready at the start would hide for a while that the loader falls behind.
  if (meanMs > allowedMs) {
    findings.push(...tooSlow(1 / meanMs, 1 / allowedMs, SLOW_LOADER))
  } else if (first !== undefined) {
    findings.push(
      finding('too-slow', {
        summary: `it is fast enough on average, but stalls: ${plural(steps, 'step')} would wait, for ${ms(waitedMs)} in all`,
        count: steps,
        cases: [{ location: { batch: warmup + first }, note: `it took ${ms(timing.waitsMs[first]!)}` }],
        cause: `The loader stops, as when it opens a shard or refills a shuffle buffer, for longer than a prefetch of ${plural(prefetch, 'batch')} covers.`,
        fix: `Do that work in the background, or keep ${neededPrefetch} batches ready (num_workers × prefetch_factor) and pass { prefetch: ${neededPrefetch} }.`,
      }),
    )
  } else if (neededPrefetch > 1 && options.prefetch === undefined) {
    notes.push(
      `It keeps up only if it works ${neededPrefetch} batches ahead, and ${prefetch} are assumed. Set prefetch to num_workers × prefetch_factor, or to 1 without workers.`,
    )
  }
  return {
    checked: timing.batches,
    read: loaderRead(feed, timing, options),
    expected: `a batch for every step of ${figure(stepMs)} ms${margin > 0 ? `, with ${percent(margin)} to spare: one every ${figure(allowedMs)} ms` : ''}`,
    measured: `one every ${timedFigure(meanMs, allowedMs)} ms on average`,
    metrics: {
      loader: loaderFigures(timing),
      stepMs,
      margin,
      prefetch,
      meanWaitMs: meanMs,
      starvedSteps: steps,
      starvedMs: waitedMs,
      waitShare: waitShare(timing.waitsMs, stepMs, prefetch),
      neededPrefetch,
    },
    notes,
    findings,
  }
}

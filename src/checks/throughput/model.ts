import { modelParts, showSize, type Mode, type Model, type ModelParts } from '../../benchmarks/model.js'
import {
  isTimed,
  sweep,
  SWEEP_RULES,
  type Sweep,
  type SweepOptions,
  type SweepRow,
  type TimedRow,
} from '../../benchmarks/sweep.js'
import { createContext, type RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { checkOptions } from '../../core/options.js'
import { createReport, finding, type CheckReport, type Finding, type Summary } from '../../core/report.js'
import { sweepChart } from '../views/charts.js'
import { perSecond, timedFigure } from './rates.js'
import { tableOf } from './table.js'

export type BenchmarkMetrics = {
  model: string
  /** The one that really ran. */
  device: string
  /** Of the matrix products, such as `bfloat16`. Null if no size fits. */
  precision: string | null
  mode: Mode
  /** Whether the device is imitated in software. */
  emulated: boolean
  /** Of an ONNX graph, whose runtime leaves to the CPU those that a device has no kernel for. Both are 0 for PyTorch. */
  nodes: { onDevice: number; elsewhere: number }
  /** By sequence length, then batch size. */
  rows: SweepRow[]
}

export interface BenchmarkReport extends CheckReport {
  metrics: BenchmarkMetrics
}

const SMALLER = 'Use smaller batches or shorter sequences.'

/** Times a model's training step, or its forward pass, at each batch size and sequence length, without Vitest. It passes if any size ran. */
export async function benchmarkBatches(model: Model, options: SweepOptions = {}): Promise<BenchmarkReport> {
  const check = 'benchmarkBatches'
  const parts = modelParts(check, model)
  checkOptions(check, options, SWEEP_RULES)
  const swept = await sweep(check, parts, options, createContext())
  const { rows } = swept
  const best = fastest(rows)
  return createReport(check, {
    ...sweepParts(parts, swept),
    expected: 'a size that fits in memory',
    measured: best ? `up to ${perSecond(timedFigure(best.tokensPerSecond))}, at ${showSize(best)}` : 'none fits',
    findings: best ? [] : [nothingFits(parts, rows[0]!)],
  }) as BenchmarkReport
}

/** At each sequence length, the fastest batch size must reach the figure. */
export async function checkModelThroughput(
  model: ModelParts,
  least: number,
  options: SweepOptions,
  context: RunContext,
): Promise<Summary> {
  const check = 'toSustainThroughput'
  const swept = await timedSweep(check, model, options, context)
  const { rows } = swept
  context.views?.push(sweepChart(rows, { label: 'required', value: least }))
  const lengths = [...new Set(rows.map(({ sequenceLength }) => sequenceLength))].map((length) =>
    rows.filter((row) => row.sequenceLength === length),
  )
  const slowest = lengths
    .flatMap((own) => fastest(own) ?? [])
    .reduce((a, b) => (b.tokensPerSecond < a.tokensPerSecond ? b : a))
  const unfit = lengths.find((own) => !own.some(isTimed))
  const slow = finding('too-slow', {
    summary: `at ${showSize(slowest)} it reaches ${percent(slowest.tokensPerSecond / least)} of the required rate`,
    cause: `The model is too large for this rate on ${model.device}, the batches are too small to fill it, or other tests ran beside this one.`,
    fix: 'Try larger batchSizes, another device, or a model of lower precision. Time with --no-file-parallelism.',
  })
  return {
    ...sweepParts(model, swept),
    expected: `at least ${perSecond(figure(least))}${rows.length > 1 ? `, with the best batch size${lengths.length > 1 ? ' for each sequence length' : ''}` : ''}`,
    measured: `${perSecond(timedFigure(slowest.tokensPerSecond, least))}, at ${showSize(slowest)}`,
    findings: [...(slowest.tokensPerSecond < least ? [slow] : []), ...(unfit ? [nothingFits(model, unfit[0]!)] : [])],
  }
}

/** A sweep in which at least one size ran. Without one there is no rate to judge. */
export async function timedSweep(
  caller: string,
  model: ModelParts,
  options: Parameters<typeof sweep>[2],
  context: RunContext,
): Promise<Sweep> {
  const swept = await sweep(caller, model, options, context)
  const { rows } = swept
  if (rows.some(isTimed)) return swept
  throw new InputError(
    `There is nothing to time: ${model.device} runs out of memory at ${showSize(rows[0]!)} tokens.`,
    {
      location: { file: model.name },
      fix: SMALLER,
    },
  )
}

function fastest(rows: SweepRow[]): TimedRow | undefined {
  return rows.filter(isTimed).sort((a, b) => b.tokensPerSecond - a.tokensPerSecond)[0]
}

function nothingFits({ device }: ModelParts, smallest: SweepRow): Finding {
  return finding('too-slow', {
    summary: `no batch size fits in memory at a sequence length of ${figure(smallest.sequenceLength)} or more`,
    cause: `${device} runs out of memory at ${showSize(smallest)} tokens.`,
    fix: SMALLER,
  })
}

/** What every report on a sweep has. */
export function sweepParts(
  model: ModelParts,
  { mode, rows, work }: Sweep,
): Pick<BenchmarkReport, 'checked' | 'read' | 'metrics' | 'tables' | 'notes'> {
  const { name, emulated, nodes, runtime, notes } = model
  const [device, precision] = [work?.device ?? model.device, work?.precision ?? null]
  const where = `on ${device}${precision ? `, in ${precision}` : ''}`
  return {
    checked: rows.length,
    read: `${name} ${where}, at ${plural(rows.length, 'size')} (${runtime})`,
    metrics: { model: name, device, precision, mode, emulated, nodes: { onDevice: 0, elsewhere: 0, ...nodes }, rows },
    tables: [tableOf(mode, where, rows)],
    notes: [...notes, ...(work?.notes ?? [])],
  }
}

import { modelParts, type ModelParts, type OnnxModel } from '../../benchmarks/onnx/model.js'
import type { Device } from '../../benchmarks/onnx/protocol.js'
import {
  isTimed,
  showSize,
  sweep,
  SWEEP_RULES,
  type SweepOptions,
  type SweepRow,
  type TimedRow,
} from '../../benchmarks/sweep.js'
import { createContext, type RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { checkOptions } from '../../core/options.js'
import { createReport, finding, type CheckReport, type Finding, type Summary, type Table } from '../../core/report.js'
import { sweepChart } from '../views/charts.js'
import { perSecond, timedFigure } from './rates.js'

export type BenchmarkMetrics = {
  model: string
  device: Device
  /** Whether the device is imitated in software. */
  emulated: boolean
  /** Of the graph. ONNX Runtime leaves to the CPU those that a device has no kernel for. */
  nodes: { onDevice: number; elsewhere: number }
  /** By sequence length, then batch size. */
  rows: SweepRow[]
}

export interface BenchmarkReport extends CheckReport {
  metrics: BenchmarkMetrics
}

const SMALLER = 'Use smaller batches or shorter sequences.'

/** Times a model's forward pass at each batch size and sequence length, without Vitest. It passes if any size ran. */
export async function benchmarkBatches(model: OnnxModel, options: SweepOptions = {}): Promise<BenchmarkReport> {
  const check = 'benchmarkBatches'
  const parts = modelParts(check, model)
  checkOptions(check, options, SWEEP_RULES)
  const rows = await sweep(check, parts, options, createContext())
  const best = fastest(rows)
  return createReport(check, {
    ...sweepParts(parts, rows),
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
  const rows = await timedSweep(check, model, options, context)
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
    ...sweepParts(model, rows),
    expected: `at least ${perSecond(figure(least))}${rows.length > 1 ? `, with the best batch size${lengths.length > 1 ? ' for each sequence length' : ''}` : ''}`,
    measured: `${perSecond(timedFigure(slowest.tokensPerSecond, least))}, at ${showSize(slowest)}`,
    findings: [...(slowest.tokensPerSecond < least ? [slow] : []), ...(unfit ? [nothingFits(model, unfit[0]!)] : [])],
  }
}

/** A sweep in which at least one size ran. Without one there is no rate to judge. */
export async function timedSweep(
  caller: string,
  model: ModelParts,
  options: SweepOptions,
  context: RunContext,
): Promise<SweepRow[]> {
  const rows = await sweep(caller, model, options, context)
  if (rows.some(isTimed)) return rows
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
  rows: SweepRow[],
): Pick<BenchmarkReport, 'checked' | 'read' | 'metrics' | 'tables' | 'notes'> {
  const { name, device, emulated, nodes, version, notes } = model
  return {
    checked: rows.length,
    read: `${name} on ${device}, at ${plural(rows.length, 'size')} (onnxruntime-node ${version})`,
    metrics: { model: name, device, emulated, nodes: { ...nodes }, rows },
    tables: [tableOf(device, rows)],
    notes: [...notes],
  }
}

const OUTCOMES = { 'out-of-memory': 'out of memory', 'not-tried': 'not tried' }

function tableOf(device: Device, rows: SweepRow[]): Table {
  const ms = (value: number): string => (value < 1 ? value.toPrecision(2) : value.toFixed(1))
  const cells = (row: SweepRow): string[] =>
    isTimed(row)
      ? [
          figure(Math.round(row.tokensPerSecond)),
          `${(row.marginOfError * 100).toFixed(1)}%`,
          ms(row.p50Ms),
          ms(row.p75Ms),
          ms(row.p99Ms),
          figure(row.passes),
          '',
        ]
      : [...Array<string>(6).fill('-'), OUTCOMES[row.outcome]]
  const columns = [
    'batch',
    'length',
    'tokens/s',
    '±',
    'p50 ms',
    'p75 ms',
    'p99 ms',
    'passes',
    ...(rows.every(isTimed) ? [] : ['outcome']),
  ]
  return {
    title: `Forward pass on ${device}`,
    columns,
    rows: rows.map((row) =>
      [figure(row.batchSize), figure(row.sequenceLength), ...cells(row)].slice(0, columns.length),
    ),
  }
}

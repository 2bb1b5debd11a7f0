import type { RunContext } from '../../core/context.js'
import { InputError, isInputError } from '../../core/errors.js'
import { load } from '../../tokenizers/load.js'
import { allMetrics, type TokenizerMetrics } from '../../tokenizers/statistics/metrics.js'
import type { Statistics } from '../../tokenizers/statistics/pass.js'
import { isLoaded, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { statisticsWithTokens } from '../tokenizer/compactness.js'
import type { Baseline, Gate } from './options.js'

export interface Measurement {
  statistics: Statistics
  metrics: TokenizerMetrics
}

export interface System {
  name: string
  tokenizer: LoadedTokenizer
  /** One for each corpus of the gate, in its order. */
  measurements: Measurement[]
}

export interface FailedBaseline extends Pick<Baseline, 'name' | 'required'> {
  error: InputError
}

export interface Field {
  candidate: System
  baselines: System[]
  failed: FailedBaseline[]
}

/** The candidate goes first, so that a fault in a corpus throws, and is not blamed on a baseline. */
export async function measureField(tokenizer: LoadedTokenizer, gate: Gate, context: RunContext): Promise<Field> {
  const field: Field = { candidate: await measure(tokenizer.name, tokenizer, gate, context), baselines: [], failed: [] }
  for (const { name, source, options, required } of gate.baselines) {
    try {
      const baseline =
        isLoaded(source) && Object.keys(options).length === 0 ? source : await load(source, { name, ...options })
      field.baselines.push(await measure(name, baseline, gate, context))
    } catch (error) {
      if (!isInputError(error)) throw error
      field.failed.push({ name, required, error })
    }
  }
  if (field.baselines.length > 0) return field
  const [{ name, error }] = field.failed as [FailedBaseline]
  const { safe, evidence } = error.split()
  throw new InputError(
    `No baseline could be measured, so there is nothing to rank against. ${name}: ${safe.replaceAll('\n', ' ')}`,
    { evidence },
  )
}

async function measure(
  name: string,
  tokenizer: LoadedTokenizer,
  { corpora }: Gate,
  context: RunContext,
): Promise<System> {
  const measurements: Measurement[] = []
  for (const corpus of corpora) {
    context.progress.stage = `${name} on ${corpus.name}`
    const statistics = await statisticsWithTokens({ tokenizer, text: corpus.text }, context, true)
    measurements.push({ statistics, metrics: allMetrics(statistics) })
  }
  return { name, tokenizer, measurements }
}

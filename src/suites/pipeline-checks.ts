// The checks that presets run on the user's own loader.
import { batchesOf, loadersIn, traitsOf, wholeBatchesOf } from '../batches/batches.js'
import { isFromShards } from '../batches/shards.js'
import type { IdRangeOptions, Loader, SpecialIdOptions } from '../checks/common/options.js'
import { documentsApartWhere, type DocumentsApartOptions } from '../checks/documents-apart/check.js'
import { toHaveTokenIdsInRange } from '../checks/id-range/check.js'
import { toHaveSoundLossMask } from '../checks/loss-mask/check.js'
import type { LossMaskOptions } from '../checks/loss-mask/judge.js'
import { toHavePackingEfficiencyAbove } from '../checks/padding/check.js'
import { toHaveNoRepeatedSequences, type RepeatOptions } from '../checks/repeats/check.js'
import { toHaveBatchShape, type BatchShape } from '../checks/shape/check.js'
import { toHaveShiftConsistency, type ShiftOptions } from '../checks/shift/check.js'
import { toMatchSource } from '../checks/source/check.js'
import { traced } from '../checks/source/trace.js'
import { toSustainThroughput, type LoaderThroughputOptions } from '../checks/throughput/check.js'
import { NotApplicable, UsageError } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import { once } from '../core/values.js'
import { bindFormat, type AnyExample, type PromptFormat } from '../formats/example.js'
import { invoke, type Invocation } from '../run/check.js'
import { shared } from '../run/together.js'
import { asTokenizer, type Tokenizer } from '../tokenizers/tokenizer.js'
import { modelCheck, refuseModelAlone, type ModelChecks, type ModelOptions } from './model-check.js'
import type { SuiteCheck } from './suite.js'

/** One loader, or one for each part of the data, such as `[train, validation]`. */
export type Loaders = Loader | readonly Loader[]

export interface BatchChecks {
  shape: BatchShape
  idRange: IdRangeOptions
  shift: ShiftOptions
  repeats: RepeatOptions
  boundaries: DocumentsApartOptions
}

export interface FineTuningChecks extends BatchChecks, ModelChecks {
  source: SpecialIdOptions
  /** Runs only when it is given a share. */
  packing: { above: number } & SpecialIdOptions
  /** Runs only when it is given a rate. */
  throughput: { tokensPerSecond: number } & LoaderThroughputOptions
}

export type SuiteChecks<Checks> = { [K in keyof Checks]: SuiteCheck<Checks[K]> }

/** A loader as a preset reads it. */
export interface Pipeline {
  /** The first of the loaders, as it was given. */
  first: Feed<unknown>
  tokenizer(): Promise<Tokenizer>
  /** Read once for all checks. */
  batches(): Promise<Handle<unknown>>
}

/** One epoch, matched to the source while it is read. */
export function tracedPipeline(
  preset: string,
  loader: unknown,
  source: Feed<unknown>,
  tokenizer: () => Promise<Tokenizer>,
  padding: Omit<SpecialIdOptions, 'tokenizer'> | false = {},
): Pipeline {
  const feeds = loadersIn(preset, loader).map((each) => batchesOf(preset, each))
  const batches = once(async () => {
    const options = { ...padding, tokenizer: asTokenizer(preset, await tokenizer()) }
    return createHandle(shared(traced(feeds, source, options), { isDerived: true }))
  })
  return { first: feeds[0]!, tokenizer, batches }
}

export function needsLoader(pipeline: Pipeline | undefined): string | false {
  return !pipeline && 'the option loader'
}

/** The shared reading of a Python loader has only the fields that other checks need, so the model's is a reading of its own. */
export function batchesForModel(
  preset: string,
  loader: unknown,
  pipeline: Pipeline | undefined,
): (() => Promise<unknown>) | undefined {
  if (!pipeline) return undefined
  const first = wholeBatchesOf(preset, loadersIn(preset, loader)[0])
  return async () => (traitsOf(first).inPython ? createHandle(first) : pipeline.batches())
}

/** `packed` says which batches have boundaries to keep. */
export function batchChecks(
  pipeline: Pipeline | undefined,
  packed: Parameters<typeof documentsApartWhere>[0],
): SuiteChecks<BatchChecks> {
  const lacks = needsLoader(pipeline)
  const both = async (): Promise<[Handle<unknown>, Tokenizer]> => [
    await pipeline!.batches(),
    await pipeline!.tokenizer(),
  ]
  function needTrainers(what: string): void {
    if (isFromShards(pipeline!.first))
      throw new NotApplicable(`A shard stores no ${what}: those are made by the trainer.`)
  }
  return {
    shape: {
      title: 'batches are rectangular, with integer ids',
      lacks,
      calls: async (tuning) => invoke(toHaveBatchShape, await pipeline!.batches(), tuning),
    },
    idRange: {
      title: 'every id is in the vocabulary',
      lacks,
      async calls(tuning) {
        const [batches, tokenizer] = await both()
        return invoke(toHaveTokenIdsInRange, batches, { tokenizer, ...tuning })
      },
    },
    shift: {
      title: 'labels are shifted exactly once',
      lacks,
      async calls(tuning) {
        needTrainers('labels')
        const [batches, tokenizer] = await both()
        return invoke(toHaveShiftConsistency, batches, { tokenizer, ...tuning })
      },
    },
    repeats: {
      title: 'no row comes twice in an epoch',
      lacks,
      async calls(tuning) {
        const [batches, tokenizer] = await both()
        return invoke(toHaveNoRepeatedSequences, batches, { tokenizer, ...tuning })
      },
    },
    boundaries: {
      title: 'packed documents are kept apart',
      lacks,
      async calls(tuning) {
        needTrainers('positions')
        const [batches, tokenizer] = await both()
        return invoke(documentsApartWhere(packed), batches, { tokenizer, ...tuning })
      },
    },
  }
}

interface FineTuningOptions extends ModelOptions {
  loader?: Loaders
  format?: PromptFormat<AnyExample>
  checks?: { [K in keyof FineTuningChecks]?: FineTuningChecks[K] | false }
}

/** For chats and pairs: the loader's own checks, and the call that judges its mask by what the format says is trained. */
export function fineTuning(
  preset: string,
  { loader, model, format, checks = {} }: FineTuningOptions,
  source: Feed<unknown>,
  tokenizer: (() => Promise<Tokenizer>) | undefined,
  modelDefaults?: ModelChecks['model'],
): {
  checks: SuiteChecks<FineTuningChecks>
  lossMask?: (tuning: LossMaskOptions) => Promise<Invocation>
  pipeline?: Pipeline
} {
  if (loader !== undefined && !tokenizer) throw new UsageError(`${preset}: a loader needs the option tokenizer.`)
  refuseModelAlone(preset, { model, loader })
  const pipeline = loader === undefined ? undefined : tracedPipeline(preset, loader, source, tokenizer!, checks.source)
  const lacks = needsLoader(pipeline)
  async function lossMask(tuning: LossMaskOptions): Promise<Invocation> {
    const loaded = asTokenizer(preset, await tokenizer!())
    const bound = format && (await bindFormat(format, loaded))
    const meant = bound && {
      trainOn: bound.trainOn === 'assistant' ? undefined : bound.trainOn,
      template: format.rendering ? format.rendering.template : null,
    }
    return invoke(toHaveSoundLossMask, await pipeline!.batches(), { tokenizer: loaded, ...meant, ...tuning })
  }
  return {
    pipeline,
    lossMask: pipeline && lossMask,
    checks: {
      source: {
        title: 'the trainer gets every row whole, once, and nothing else',
        lacks,
        calls: async (tuning) =>
          invoke(toMatchSource, await pipeline!.batches(), createHandle(source), {
            tokenizer: await tokenizer!(),
            ...tuning,
          }),
      },
      ...batchChecks(pipeline, 'several'),
      model: modelCheck({
        model,
        tokenizer,
        batches: batchesForModel(preset, loader, pipeline),
        defaults: modelDefaults,
      }),
      packing: {
        title: 'little is spent on padding',
        lacks: lacks || (!checks.packing && 'a share'),
        calls: async ({ above, ...tuning }) =>
          invoke(toHavePackingEfficiencyAbove, await pipeline!.batches(), above, {
            tokenizer: await tokenizer!(),
            ...tuning,
          }),
      },
      throughput: {
        title: 'the loader is fast enough',
        runs: 'apart',
        lacks: lacks || (!checks.throughput && 'a rate'),
        calls: async ({ tokensPerSecond, ...tuning }) =>
          invoke(toSustainThroughput, loadersIn(preset, loader)[0], tokensPerSecond, {
            tokenizer: await tokenizer!(),
            ...tuning,
          }),
      },
    },
  }
}

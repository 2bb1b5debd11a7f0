import { loadersIn, wholeBatchesOf } from '../batches/batches.js'
import { isWholeShards, shards, shardsOf } from '../batches/shards.js'
import type { Range, SpecialIdOptions } from '../checks/common/options.js'
import { toHaveCharactersPerTokenWithin, toHaveFertilityBelow } from '../checks/compactness/check.js'
import type { ContentOptions } from '../checks/content/check.js'
import { toEncodeDeterministically, type DeterminismOptions } from '../checks/determinism/check.js'
import { toHaveSoundLossMask } from '../checks/loss-mask/check.js'
import type { LossMaskOptions } from '../checks/loss-mask/judge.js'
import { toHaveEosRatioWithin, toHavePackingEfficiencyAbove } from '../checks/padding/check.js'
import { toHaveNoRepeatedSequences, type RepeatOptions } from '../checks/repeats/check.js'
import { toRoundTrip, type RoundTripFloors } from '../checks/round-trip/check.js'
import { toHaveSoundShards, type SoundShardsOptions } from '../checks/shards/check.js'
import { toMatchSource } from '../checks/source/check.js'
import { toSustainThroughput, type LoaderThroughputOptions } from '../checks/throughput/check.js'
import { BOTTLENECK_RATE } from '../checks/throughput/rates.js'
import { toHaveNoUnknownTokens, type UnknownTokenOptions } from '../checks/unknown-tokens/check.js'
import { isInputError, NotApplicable, UsageError } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { createHandle, feedOf, type Handle } from '../core/handle.js'
import { checkOptions, is, required } from '../core/options.js'
import { once } from '../core/values.js'
import { withinBytes } from '../data/portion.js'
import { documentsOf, withoutBlanks, type Text } from '../data/text.js'
import type { Paths } from '../io/source.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import type { OtherTokenizer } from '../tokenizers/arguments.js'
import { asTokenizer, partsOf, type Tokenizer } from '../tokenizers/tokenizer.js'
import { MODEL_RULE, modelCheck, refuseModelAlone, type ModelChecks, type ModelOptions } from './model-check.js'
import {
  batchChecks,
  batchesForModel,
  needsLoader,
  tracedPipeline,
  type BatchChecks,
  type Loaders,
  type Pipeline,
} from './pipeline-checks.js'
import { contentCheck } from './shared-checks.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteCheck, type SuiteOptions } from './suite.js'

interface Checks extends BatchChecks, ModelChecks {
  roundTrip: RoundTripFloors
  unknownTokens: UnknownTokenOptions
  /** Runs only when it is given a range. 3.5 to 4.5 is usual for English. */
  charactersPerToken: { within: Range }
  /** Runs only when it is given a limit. */
  fertility: { below: number }
  determinism: DeterminismOptions
  content: ContentOptions
  shards: SoundShardsOptions
  source: SpecialIdOptions
  lossMask: LossMaskOptions
  /** Default: from one token in a million to every second token. */
  eos: { within?: Range } & SpecialIdOptions
  /** Default: 0.8. */
  packing: { above?: number } & SpecialIdOptions
  /** Default: over 30,000. */
  throughput: { tokensPerSecond?: number } & LoaderThroughputOptions
}

export interface PretrainingOptions extends SuiteOptions<Checks>, ModelOptions {
  tokenizer: OtherTokenizer
  /** For the checks of the tokenizer. Default: `source`. */
  corpus?: Text
  /** The documents that `shards` and `loader` must hold, each whole and once. */
  source?: Text
  /** Token files, as `shards(...)` or as their paths. */
  shards?: Handle<unknown> | Paths
  /** For the checks of batches and speed. A list of loaders needs `source`. */
  loader?: Loaders
  /** How many documents that are not blank to check. `Infinity` for all. Default: all, up to 1 GB of files, or 100 MB outside the fast engine. */
  take?: number
  /** How many batches to check, and to time. Default: 1,000, or with `source` one epoch, and 50. `Infinity` for all. */
  batches?: number
}

const PRESET = 'describePretraining'
const CHECKED_BATCHES = 1000
const MOST_BYTES = { fast: 1e9, other: 1e8 }
const JUST_OVER_BOTTLENECK = BOTTLENECK_RATE * (1 + Number.EPSILON)

export function pretrainingSuite(options: PretrainingOptions): Suite {
  const own = {
    tokenizer: required(is.checkedLater),
    corpus: is.checkedLater,
    source: is.checkedLater,
    shards: is.checkedLater,
    loader: is.checkedLater,
    model: MODEL_RULE,
    take: is.countOrAll,
    batches: is.countOrAll,
  }
  checkOptions(PRESET, options, { ...own, ...SUITE_RULES })
  refuseModelAlone(PRESET, options)
  const { source, corpus = source, loader, take, checks = {}, executor } = options
  if (source !== undefined && (loader ?? options.shards) === undefined)
    throw new UsageError(
      `${PRESET}: source is what shards or a loader are matched to. Give one of those, or call it corpus.`,
    )

  const tokenizer = lazyTokenizer(PRESET, options.tokenizer)
  const documents = corpus === undefined ? undefined : withoutBlanks(documentsOf(PRESET, corpus))
  const firstDocuments = (most: number): Feed<unknown> => feedOf(createHandle(documents!).take(most))!
  const local = once(async () => {
    if (take !== undefined) return createHandle(shared(firstDocuments(take)))
    const isFast = partsOf(asTokenizer(PRESET, await tokenizer())).engine.fast !== undefined
    return createHandle(shared(await withinBytes(documents!, isFast ? MOST_BYTES.fast : MOST_BYTES.other)))
  })
  const text = executor ? once(async () => createHandle(shared(firstDocuments(take ?? Infinity)))) : local

  const files =
    options.shards === undefined || feedOf(options.shards) ? options.shards : shards(options.shards as Paths)
  if (files) shardsOf(PRESET, files)
  const pipeline = loader === undefined ? undefined : pipelineOf(options, tokenizer)
  const first = (): Promise<Handle<unknown>> => pipeline!.batches()
  const { shape, idRange, shift, repeats, boundaries } = batchChecks(pipeline, 'stated')

  const noCorpus = !documents && 'the option corpus'
  const noLoader = needsLoader(pipeline)

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'before pre-training',
    visited: documents
      ? async () => [await local()]
      : pipeline
        ? async () => [await first()]
        : 'the option corpus or loader',
    checks: {
      roundTrip: {
        title: 'documents decode to themselves',
        runs: 'pass',
        lacks: noCorpus,
        async calls({ warn = [], ...tuning }) {
          const hasFloor = (tuning.minExactRatio ?? tuning.minByteFidelity ?? tuning.minCharacterFidelity) !== undefined
          return invoke(toRoundTrip, await tokenizer(), await text(), {
            executor,
            ...tuning,
            warn: hasFloor ? warn : [...warn, 'round-trip-whitespace'],
          })
        },
      },
      unknownTokens: {
        title: 'the vocabulary covers the text',
        runs: 'pass',
        lacks: noCorpus,
        calls: async (tuning) =>
          invoke(toHaveNoUnknownTokens, await tokenizer(), await text(), { executor, ...tuning }),
      },
      charactersPerToken: {
        title: 'tokens are of the expected length',
        runs: 'pass',
        lacks: noCorpus || (!checks.charactersPerToken && 'a range'),
        calls: async ({ within, ...tuning }) =>
          invoke(toHaveCharactersPerTokenWithin, await tokenizer(), within, await text(), {
            executor,
            ...tuning,
          }),
      },
      fertility: {
        title: 'words take few enough tokens',
        runs: 'pass',
        lacks: noCorpus || (!checks.fertility && 'a limit'),
        calls: async ({ below, ...tuning }) =>
          invoke(toHaveFertilityBelow, await tokenizer(), below, await text(), { executor, ...tuning }),
      },
      determinism: {
        title: 'the same text gives the same ids',
        lacks: noCorpus,
        calls: async (tuning) => invoke(toEncodeDeterministically, await tokenizer(), await local(), tuning),
      },
      content: { ...contentCheck(text, {}), lacks: noCorpus },
      shards: {
        title: 'the shards are whole, and of this tokenizer',
        lacks: !files && 'the option shards',
        calls: async (tuning) =>
          invoke(toHaveSoundShards, files, { tokenizer: await tokenizer(), executor, ...tuning }),
      },
      source: {
        title: 'the trainer gets every document whole, once, and nothing else',
        lacks: source === undefined && 'the option source',
        async calls(tuning) {
          const given = { tokenizer: await tokenizer(), ...tuning }
          const batches = pipeline && (isWholeShards(loader) ? loader : await first())
          return [files, batches].flatMap((each) => (each ? invoke(toMatchSource, each, sourceOf(source), given) : []))
        },
      },
      shape,
      idRange,
      shift,
      lossMask: {
        title: 'EOS is trained, and padding is not',
        lacks: noLoader,
        calls: async (tuning) =>
          invoke(toHaveSoundLossMask, await first(), {
            tokenizer: await tokenizer(),
            trainOn: 'all',
            template: null,
            ...tuning,
          }),
      },
      repeats: pipeline || !files || source !== undefined ? repeats : repeatsInShards(repeats, files, tokenizer),
      boundaries,
      model: modelCheck({ model: options.model, tokenizer, batches: batchesForModel(PRESET, loader, pipeline) }),
      eos: {
        title: 'documents end in EOS',
        lacks: noLoader,
        calls: async ({ within = [0.000001, 0.5], ...tuning }) =>
          invoke(toHaveEosRatioWithin, await first(), within, { tokenizer: await tokenizer(), ...tuning }),
      },
      packing: {
        title: 'little is spent on padding',
        lacks: noLoader,
        calls: async ({ above = 0.8, ...tuning }) =>
          invoke(toHavePackingEfficiencyAbove, await first(), above, { tokenizer: await tokenizer(), ...tuning }),
      },
      throughput: {
        title: 'the loader is fast enough',
        runs: 'apart',
        lacks: noLoader,
        async calls({ tokensPerSecond = JUST_OVER_BOTTLENECK, ...tuning }) {
          if (pipeline!.first.inMemory)
            throw new NotApplicable('These batches are in memory, so there is no loader to time.')
          return invoke(
            toSustainThroughput,
            source === undefined ? loader : loadersIn(PRESET, loader)[0],
            tokensPerSecond,
            {
              tokenizer: await tokenizer(),
              batches: options.batches,
              ...tuning,
            },
          )
        },
      },
    },
  })
}

function sourceOf(source: unknown): Handle<string> {
  return createHandle(documentsOf(PRESET, source))
}

/** With a source one epoch is read, and without one the first batches. */
function pipelineOf(
  { loader, source, batches: count, checks }: PretrainingOptions,
  tokenizer: () => Promise<Tokenizer>,
): Pipeline {
  if (source !== undefined) {
    const parts = loadersIn(PRESET, loader).map((each) =>
      createHandle(wholeBatchesOf(PRESET, each)).take(count ?? Infinity),
    )
    return tracedPipeline(PRESET, parts, documentsOf(PRESET, source), tokenizer, checks?.source)
  }
  const feed = wholeBatchesOf(PRESET, loader)
  const asked = count ?? CHECKED_BATCHES
  const traits = { ...feed.traits, asked: feed.inMemory ? undefined : asked }
  const batches = createHandle(shared({ ...feedOf(createHandle(feed).take(asked))!, traits }))
  return { first: feed, tokenizer, batches: () => Promise.resolve(batches) }
}

/** Where no source tells that a shard is there twice, its rows do. */
function repeatsInShards(
  { title }: SuiteCheck<RepeatOptions>,
  files: unknown,
  tokenizer: () => Promise<Tokenizer>,
): SuiteCheck<RepeatOptions> {
  return {
    title,
    async calls(tuning, context) {
      try {
        for await (const _ of feedOf(files)!.read(context)) break
      } catch (error) {
        const isShort = isInputError(error) && error.details.options?.includes('sequenceLength')
        throw isShort ? new NotApplicable(error.problem, error.details) : error
      }
      return invoke(toHaveNoRepeatedSequences, files, { tokenizer: await tokenizer(), ...tuning })
    },
  }
}

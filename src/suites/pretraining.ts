import { wholeBatchesOf } from '../batches/batches.js'
import { isFromShards } from '../batches/shards.js'
import type { IdRangeOptions, Loader, Range, SpecialIdOptions } from '../checks/common/options.js'
import { toHaveCharactersPerTokenWithin, toHaveFertilityBelow } from '../checks/compactness/check.js'
import { toEncodeDeterministically, type DeterminismOptions } from '../checks/determinism/check.js'
import { toHaveTokenIdsInRange } from '../checks/id-range/check.js'
import { toHaveSoundLossMask } from '../checks/loss-mask/check.js'
import type { LossMaskOptions } from '../checks/loss-mask/judge.js'
import { toHaveEosRatioWithin, toHavePackingEfficiencyAbove } from '../checks/padding/check.js'
import { toHaveNoRepeatedSequences, type RepeatOptions } from '../checks/repeats/check.js'
import { toRoundTrip, type RoundTripFloors } from '../checks/round-trip/check.js'
import { toHaveBatchShape, type BatchShape } from '../checks/shape/check.js'
import { toHaveShiftConsistency, type ShiftOptions } from '../checks/shift/check.js'
import { toSustainThroughput, type LoaderThroughputOptions } from '../checks/throughput/check.js'
import { BOTTLENECK_RATE } from '../checks/throughput/rates.js'
import { toHaveNoUnknownTokens, type UnknownTokenOptions } from '../checks/unknown-tokens/check.js'
import { NotApplicable } from '../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../core/executor.js'
import type { Feed } from '../core/feed.js'
import { createHandle, feedOf } from '../core/handle.js'
import { checkOptions, is, required } from '../core/options.js'
import { once } from '../core/values.js'
import { withinBytes } from '../data/portion.js'
import { documentsOf, withoutBlanks, type Text } from '../data/text.js'
import { invoke } from '../run/check.js'
import { shared } from '../run/together.js'
import type { OtherTokenizer } from '../tokenizers/arguments.js'
import { asTokenizer, partsOf } from '../tokenizers/tokenizer.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks {
  roundTrip: RoundTripFloors
  unknownTokens: UnknownTokenOptions
  /** Runs only when it is given a range. 3.5 to 4.5 is usual for English. */
  charactersPerToken: { within: Range }
  /** Runs only when it is given a limit. */
  fertility: { below: number }
  determinism: DeterminismOptions
  shape: BatchShape
  idRange: IdRangeOptions
  shift: ShiftOptions
  lossMask: LossMaskOptions
  repeats: RepeatOptions
  /** Default: from one token in a million to every second token. */
  eos: { within?: Range } & SpecialIdOptions
  /** Default: 0.8. */
  packing: { above?: number } & SpecialIdOptions
  /** Default: over 30,000. */
  throughput: { tokensPerSecond?: number } & LoaderThroughputOptions
}

export interface PretrainingOptions extends SuiteOptions<Checks>, ExecutorOptions {
  tokenizer: OtherTokenizer
  /** For the checks of the tokenizer. */
  corpus?: Text
  /** For the checks of batches and speed. */
  loader?: Loader
  /** How many documents that are not blank to check. `Infinity` for all. Default: all, up to 1 GB of files, or 100 MB outside the fast engine. */
  take?: number
  /** How many batches to check, and to time. Default: 1,000 and 50. `Infinity` for all. */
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
    loader: is.checkedLater,
    take: is.countOrAll,
    batches: is.countOrAll,
  }
  checkOptions(PRESET, options, { ...own, ...EXECUTOR_RULES, ...SUITE_RULES })
  const { tokenizer: source, corpus, loader, take, batches: count = CHECKED_BATCHES, checks = {}, executor } = options

  const tokenizer = lazyTokenizer(PRESET, source)
  const documents = corpus === undefined ? undefined : withoutBlanks(documentsOf(PRESET, corpus))
  const firstDocuments = (most: number): Feed<unknown> => feedOf(createHandle(documents!).take(most))!
  const local = once(async () => {
    if (take !== undefined) return createHandle(shared(firstDocuments(take)))
    const isFast = partsOf(asTokenizer(PRESET, await tokenizer())).engine.fast !== undefined
    return createHandle(shared(await withinBytes(documents!, isFast ? MOST_BYTES.fast : MOST_BYTES.other)))
  })
  const text = executor ? once(async () => createHandle(firstDocuments(take ?? Infinity))) : local

  const feed = loader === undefined ? undefined : wholeBatchesOf(PRESET, loader)
  const all = feed && createHandle(feed)
  const traits = { ...feed?.traits, asked: feed?.inMemory ? undefined : count }
  const first = all && createHandle(shared({ ...feedOf(all.take(count))!, traits }))
  function needTrainersLabels(): void {
    if (isFromShards(feed!)) throw new NotApplicable('A shard stores no labels: those are made by the trainer.')
  }

  const noCorpus = !documents && 'the option corpus'
  const noLoader = !all && 'the option loader'

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'before pre-training',
    visited: documents ? async () => [await local()] : () => [first],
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
      shape: {
        title: 'batches are rectangular, with integer ids',
        lacks: noLoader,
        calls: (tuning) => invoke(toHaveBatchShape, first, tuning),
      },
      idRange: {
        title: 'every id is in the vocabulary',
        lacks: noLoader,
        calls: async (tuning) => invoke(toHaveTokenIdsInRange, first, { tokenizer: await tokenizer(), ...tuning }),
      },
      shift: {
        title: 'labels are shifted exactly once',
        lacks: noLoader,
        async calls(tuning) {
          needTrainersLabels()
          return invoke(toHaveShiftConsistency, first, { tokenizer: await tokenizer(), ...tuning })
        },
      },
      lossMask: {
        title: 'EOS is trained, and padding is not',
        lacks: noLoader,
        calls: async (tuning) =>
          invoke(toHaveSoundLossMask, first, {
            tokenizer: await tokenizer(),
            trainOn: 'all',
            template: null,
            ...tuning,
          }),
      },
      repeats: {
        title: 'no row comes twice in an epoch',
        lacks: noLoader,
        calls: async (tuning) => invoke(toHaveNoRepeatedSequences, first, { tokenizer: await tokenizer(), ...tuning }),
      },
      eos: {
        title: 'documents end in EOS',
        lacks: noLoader,
        calls: async ({ within = [0.000001, 0.5], ...tuning }) =>
          invoke(toHaveEosRatioWithin, first, within, { tokenizer: await tokenizer(), ...tuning }),
      },
      packing: {
        title: 'little is spent on padding',
        lacks: noLoader,
        calls: async ({ above = 0.8, ...tuning }) =>
          invoke(toHavePackingEfficiencyAbove, first, above, { tokenizer: await tokenizer(), ...tuning }),
      },
      throughput: {
        title: 'the loader is fast enough',
        runs: 'apart',
        lacks: noLoader,
        async calls({ tokensPerSecond = JUST_OVER_BOTTLENECK, ...tuning }) {
          if (feed!.inMemory) throw new NotApplicable('These batches are in memory, so there is no loader to time.')
          return invoke(toSustainThroughput, all, tokensPerSecond, {
            tokenizer: await tokenizer(),
            batches: options.batches,
            ...tuning,
          })
        },
      },
    },
  })
}

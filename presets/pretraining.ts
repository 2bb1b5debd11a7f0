import { afterAll } from 'vitest'
import type { IdRangeOptions, SpecialIdOptions } from '../matchers/adapter/subjects.js'
import type { DeterminismOptions } from '../matchers/to-encode-deterministically.js'
import type { RepeatOptions } from '../matchers/to-have-no-repeated-sequences.js'
import type { UnknownTokenOptions } from '../matchers/to-have-no-unknown-tokens.js'
import type { ShiftOptions } from '../matchers/to-have-shift-consistency.js'
import type { LossMaskOptions } from '../matchers/to-have-sound-loss-mask.js'
import type { LoaderThroughputOptions } from '../matchers/to-sustain-throughput.js'
import type { Loader, Range } from '../matchers/types.js'
import { batchesOf, traitsOf } from '../src/batches/batches.js'
import { replayed } from '../src/batches/replay.js'
import { isFromShards } from '../src/batches/shards/index.js'
import type { BatchShape } from '../src/checks/batch/shape.js'
import { BOTTLENECK_RATE } from '../src/checks/throughput.js'
import type { OtherTokenizer } from '../src/checks/tokenizer/arguments.js'
import type { RoundTripFloors } from '../src/checks/tokenizer/round-trip.js'
import { createContext } from '../src/core/context.js'
import { NotApplicable } from '../src/core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import type { Feed } from '../src/core/feed.js'
import { createHandle, feedOf, type Handle } from '../src/core/handle.js'
import { checkOptions, is, required } from '../src/core/options.js'
import { withinBytes } from '../src/sources/portion.js'
import { documentsOf, withoutBlanks, type Text } from '../src/sources/text.js'
import { asTokenizer, partsOf } from '../src/tokenizers/tokenizer.js'
import { declareSuite, lazyTokenizer, once, readArgument, SUITE_RULES, type SuiteOptions } from './suite.js'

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

/** The checks to pass before a pre-training run starts. */
export function describePretraining(options: PretrainingOptions): void {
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
  const documents =
    corpus === undefined ? undefined : withoutBlanks(readArgument(options, () => documentsOf(PRESET, corpus)))
  const local = once(async () => {
    if (take !== undefined) return createHandle(documents!).take(take)
    const isFast = partsOf(asTokenizer(PRESET, await tokenizer())).engine.fast !== undefined
    return createHandle(await withinBytes(documents!, isFast ? MOST_BYTES.fast : MOST_BYTES.other))
  })
  const text = executor ? once(async () => createHandle(documents!).take(take ?? Infinity)) : local

  const feed = loader === undefined ? undefined : batchesOf(PRESET, loader)
  const all = (feed && createHandle(feed)) as Handle<object>
  const kept = feed && traitsOf(feed).inPython ? replayed(feedOf(all.take(count))!) : undefined
  const first = kept ? (createHandle(kept) as Handle<object>) : all?.take(count)
  if (kept) afterAll(() => kept.forget())
  function needTrainersLabels(): void {
    if (isFromShards(feed!)) throw new NotApplicable('A shard stores no labels: those are made by the trainer.')
  }

  const noCorpus = !documents && 'the option corpus'
  const noLoader = !all && 'the option loader'

  declareSuite<Checks>(PRESET, 'before pre-training', options, {
    roundTrip: {
      title: 'documents decode to themselves',
      lacks: noCorpus,
      async run(expect, { warn = [], ...tuning }) {
        const hasFloor = (tuning.minExactRatio ?? tuning.minByteFidelity ?? tuning.minCharacterFidelity) !== undefined
        await expect(await tokenizer()).toRoundTrip(await text(), {
          executor,
          ...tuning,
          warn: hasFloor ? warn : [...warn, 'round-trip-whitespace'],
        })
      },
    },
    unknownTokens: {
      title: 'the vocabulary covers the text',
      lacks: noCorpus,
      run: async (expect, tuning) =>
        expect(await tokenizer()).toHaveNoUnknownTokens(await text(), { executor, ...tuning }),
    },
    charactersPerToken: {
      title: 'tokens are of the expected length',
      lacks: noCorpus || (!checks.charactersPerToken && 'a range'),
      run: async (expect, { within, ...tuning }) =>
        expect(await tokenizer()).toHaveCharactersPerTokenWithin(within, await text(), { executor, ...tuning }),
    },
    fertility: {
      title: 'words take few enough tokens',
      lacks: noCorpus || (!checks.fertility && 'a limit'),
      run: async (expect, { below, ...tuning }) =>
        expect(await tokenizer()).toHaveFertilityBelow(below, await text(), { executor, ...tuning }),
    },
    determinism: {
      title: 'the same text gives the same ids',
      lacks: noCorpus,
      run: async (expect, tuning) => expect(await tokenizer()).toEncodeDeterministically(await local(), tuning),
    },
    shape: {
      title: 'batches are rectangular, with integer ids',
      lacks: noLoader,
      run: (expect, tuning) => expect(first).toHaveBatchShape(tuning),
    },
    idRange: {
      title: 'every id is in the vocabulary',
      lacks: noLoader,
      run: async (expect, tuning) => expect(first).toHaveTokenIdsInRange({ tokenizer: await tokenizer(), ...tuning }),
    },
    shift: {
      title: 'labels are shifted exactly once',
      lacks: noLoader,
      async run(expect, tuning) {
        needTrainersLabels()
        await expect(first).toHaveShiftConsistency({ tokenizer: await tokenizer(), ...tuning })
      },
    },
    lossMask: {
      title: 'EOS is trained, and padding is not',
      lacks: noLoader,
      run: async (expect, tuning) =>
        expect(first).toHaveSoundLossMask({ tokenizer: await tokenizer(), trainOn: 'all', template: null, ...tuning }),
    },
    repeats: {
      title: 'no row comes twice in an epoch',
      lacks: noLoader,
      async run(expect, tuning) {
        // One that gave all that were asked for may have started again meanwhile.
        const endless = feed!.inMemory !== true && (await countItems(feedOf(first)!)) === count
        await expect(first).toHaveNoRepeatedSequences({ tokenizer: await tokenizer(), endless, ...tuning })
      },
    },
    eos: {
      title: 'documents end in EOS',
      lacks: noLoader,
      run: async (expect, { within = [0.000001, 0.5], ...tuning }) =>
        expect(first).toHaveEosRatioWithin(within, { tokenizer: await tokenizer(), ...tuning }),
    },
    packing: {
      title: 'little is spent on padding',
      lacks: noLoader,
      run: async (expect, { above = 0.8, ...tuning }) =>
        expect(first).toHavePackingEfficiencyAbove(above, { tokenizer: await tokenizer(), ...tuning }),
    },
    throughput: {
      title: 'the loader is fast enough',
      lacks: noLoader,
      async run(expect, { tokensPerSecond = JUST_OVER_BOTTLENECK, ...tuning }) {
        if (feed!.inMemory) throw new NotApplicable('These batches are in memory, so there is no loader to time.')
        await expect(all).toSustainThroughput(tokensPerSecond, {
          tokenizer: await tokenizer(),
          batches: options.batches,
          ...tuning,
        })
      },
    },
  })
}

async function countItems(feed: Feed<unknown>): Promise<number> {
  let count = 0
  for await (const { length } of feed.read(createContext())) count += length
  return count
}

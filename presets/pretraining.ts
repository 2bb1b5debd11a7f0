import { afterAll } from 'vitest'
import type { IdRangeOptions, SpecialIdOptions } from '../matchers/adapter/subjects.js'
import type { DeterminismOptions } from '../matchers/to-encode-deterministically.js'
import type { UnknownTokenOptions } from '../matchers/to-have-no-unknown-tokens.js'
import type { ShiftOptions } from '../matchers/to-have-shift-consistency.js'
import type { LoaderThroughputOptions } from '../matchers/to-sustain-throughput.js'
import type { Loader, Range } from '../matchers/types.js'
import { batchesOf, traitsOf } from '../src/batches/batches.js'
import { replayed } from '../src/batches/replay.js'
import type { BatchShape } from '../src/checks/batch/shape.js'
import { BOTTLENECK_RATE } from '../src/checks/throughput.js'
import type { OtherTokenizer } from '../src/checks/tokenizer/arguments.js'
import type { RoundTripFloors } from '../src/checks/tokenizer/round-trip.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import { createHandle, feedOf, type Handle } from '../src/core/handle.js'
import { checkOptions, is, required } from '../src/core/options.js'
import { documentsOf, withoutBlanks, type Text } from '../src/sources/text.js'
import { declareSuite, lazyTokenizer, SUITE_RULES, type SuiteOptions } from './suite.js'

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
  /** How many documents that are not blank to check. Default: 1,000, or all that an executor can check. `Infinity` for all. */
  take?: number
  /** How many batches to check, and to time. Default: 50. `Infinity` for all. */
  batches?: number
}

const PRESET = 'describePretraining'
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
  const { tokenizer: source, corpus, loader, take = 1000, batches: count = 50, checks = {}, executor } = options

  const tokenizer = lazyTokenizer(PRESET, source)
  const documents = (corpus === undefined ? undefined : createHandle(withoutBlanks(documentsOf(PRESET, corpus))))!
  const text = documents?.take(executor ? (options.take ?? Infinity) : take)
  const feed = loader === undefined ? undefined : batchesOf(PRESET, loader)
  const all = (feed && createHandle(feed)) as Handle<object>
  const kept = feed && traitsOf(feed).inPython ? replayed(feedOf(all.take(count))!) : undefined
  const first = kept ? (createHandle(kept) as Handle<object>) : all?.take(count)
  if (kept) afterAll(() => kept.forget())
  const noCorpus = !text && 'the option corpus'
  const noLoader = !all && 'the option loader'

  declareSuite<Checks>(PRESET, 'before pre-training', options, {
    roundTrip: {
      title: 'documents decode to themselves',
      lacks: noCorpus,
      async run(expect, { warn = [], ...tuning }) {
        const hasFloor = (tuning.minExactRatio ?? tuning.minByteFidelity ?? tuning.minCharacterFidelity) !== undefined
        await expect(await tokenizer()).toRoundTrip(text, {
          executor,
          ...tuning,
          warn: hasFloor ? warn : [...warn, 'round-trip-whitespace'],
        })
      },
    },
    unknownTokens: {
      title: 'the vocabulary covers the text',
      lacks: noCorpus,
      run: async (expect, tuning) => expect(await tokenizer()).toHaveNoUnknownTokens(text, { executor, ...tuning }),
    },
    charactersPerToken: {
      title: 'tokens are of the expected length',
      lacks: noCorpus || (!checks.charactersPerToken && 'a range'),
      run: async (expect, { within, ...tuning }) =>
        expect(await tokenizer()).toHaveCharactersPerTokenWithin(within, text, { executor, ...tuning }),
    },
    fertility: {
      title: 'words take few enough tokens',
      lacks: noCorpus || (!checks.fertility && 'a limit'),
      run: async (expect, { below, ...tuning }) =>
        expect(await tokenizer()).toHaveFertilityBelow(below, text, { executor, ...tuning }),
    },
    determinism: {
      title: 'the same text gives the same ids',
      lacks: noCorpus,
      run: async (expect, tuning) => expect(await tokenizer()).toEncodeDeterministically(documents.take(take), tuning),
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
      run: async (expect, tuning) => expect(first).toHaveShiftConsistency({ tokenizer: await tokenizer(), ...tuning }),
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
      lacks: noLoader || (feed!.inMemory === true && 'a loader, not batches that are in memory'),
      run: async (expect, { tokensPerSecond = JUST_OVER_BOTTLENECK, ...tuning }) =>
        expect(all).toSustainThroughput(tokensPerSecond, { tokenizer: await tokenizer(), batches: count, ...tuning }),
    },
  })
}

import type { expect } from 'vitest'
import type { Model } from '../src/benchmarks/model.js'
import type { PythonModel } from '../src/benchmarks/pytorch/model.js'
import type { SweepOptions } from '../src/benchmarks/sweep.js'
import type { AnyCheck } from '../src/checks/check.js'
import { toHaveCleanText, type CleanTextOptions } from '../src/checks/clean-text/check.js'
import type { IdRangeOptions, Items, Loader, Range, SpecialIdOptions } from '../src/checks/common/options.js'
import { toHaveCharactersPerTokenWithin, toHaveFertilityBelow } from '../src/checks/compactness/check.js'
import { toBeCompatibleWith, type CompatibilityOptions } from '../src/checks/compatibility/check.js'
import { toHaveSoundContent, type ContentOptions } from '../src/checks/content/check.js'
import { toBeWellFormedConversations, type WellFormedOptions } from '../src/checks/conversations/check.js'
import { toEncodeDeterministically, type DeterminismOptions } from '../src/checks/determinism/check.js'
import { toBeDisjointFrom, type DisjointOptions } from '../src/checks/disjoint/check.js'
import { toKeepDocumentsApart, type DocumentsApartOptions } from '../src/checks/documents-apart/check.js'
import { toHaveNoDuplicates, type DuplicateOptions } from '../src/checks/duplicates/check.js'
import { toRankFirst } from '../src/checks/gate/check.js'
import type { GateOptions } from '../src/checks/gate/options.js'
import { toPassGopherRules, type GopherOptions } from '../src/checks/gopher/check.js'
import { toHaveTokenIdsInRange } from '../src/checks/id-range/check.js'
import { toKeepUpWith, type Consumer, type KeepUpOptions } from '../src/checks/keep-up/check.js'
import { toHaveSoundLossMask } from '../src/checks/loss-mask/check.js'
import type { LossMaskOptions } from '../src/checks/loss-mask/judge.js'
import { toMatchExamples, type MatchExamplesOptions } from '../src/checks/match-examples/check.js'
import { toHaveAnswersAtOffsets } from '../src/checks/offsets/check.js'
import { toPassCheck } from '../src/checks/own/check.js'
import type { OwnCheck, WithCodes } from '../src/checks/own/define.js'
import { toHaveEosRatioWithin, toHavePackingEfficiencyAbove } from '../src/checks/padding/check.js'
import { toBeValidPreferencePairs, type PreferencePairOptions } from '../src/checks/pairs/check.js'
import { toHaveLanguageParityBelow, type ParityOptions } from '../src/checks/parity/check.js'
import { toBeSoundPrompts, type SoundPromptsOptions } from '../src/checks/prompts/check.js'
import { toHaveAnswerRecallAbove, type RecallOptions } from '../src/checks/recall/check.js'
import { toHaveNoRepeatedSequences, type RepeatOptions } from '../src/checks/repeats/check.js'
import { toRoundTrip, type RoundTripFloors } from '../src/checks/round-trip/check.js'
import { toMatchRowSchema } from '../src/checks/schema/check.js'
import { toScoreAbove } from '../src/checks/score/check.js'
import { toHaveBatchShape, type BatchShape } from '../src/checks/shape/check.js'
import { toHaveSoundShards, type SoundShardsOptions } from '../src/checks/shards/check.js'
import { toHaveShiftConsistency, type ShiftOptions } from '../src/checks/shift/check.js'
import { toHaveDatasetSize, type SizeOptions } from '../src/checks/size/check.js'
import { toMatchPromptSnapshot } from '../src/checks/snapshot/prompts.js'
import { toMatchTokenSnapshot } from '../src/checks/snapshot/tokens.js'
import { toMatchSource } from '../src/checks/source/check.js'
import { toHaveSoundChatTemplate, type SoundTemplateOptions } from '../src/checks/template/check.js'
import {
  toSustainThroughput,
  type LoaderThroughputOptions,
  type TokenizerThroughputOptions,
} from '../src/checks/throughput/check.js'
import { toTrainSoundlyOn, type TrainingOptions } from '../src/checks/training/check.js'
import { toBeSoundTriplets, type SoundTripletsOptions } from '../src/checks/triplets/check.js'
import { toSurviveTruncation } from '../src/checks/truncation/check.js'
import { toHaveNoUnknownTokens, type UnknownTokenOptions } from '../src/checks/unknown-tokens/check.js'
import { toHaveSoundVocabulary, type VocabularyOptions } from '../src/checks/vocabulary/check.js'
import type { ExecutorOptions } from '../src/core/executor.js'
import type { CommonOptions } from '../src/core/policy.js'
import type { Schema } from '../src/core/schema.js'
import type { GroupOptions } from '../src/data/groups.js'
import type { Rows } from '../src/data/rows.js'
import type { Text } from '../src/data/text.js'
import type { AnyExample } from '../src/formats/example.js'
import type { OtherTokenizer } from '../src/tokenizers/arguments.js'
import type { EncoderDecoder } from '../src/tokenizers/engines/foreign.js'

// Vitest 4 and 5 give `Matchers` different type parameters, so the subject's type is recovered from `this`.
type AssertionOn<T> = ReturnType<typeof expect<T>>
type IsAny<T> = 0 extends 1 & T ? true : false
/** Items of type `any` would pass for strings, and be refused as those. */
type Known<T> =
  T extends Items<infer Item> ? (IsAny<Item> extends true ? (T extends readonly unknown[] ? unknown[] : object) : T) : T

/** `A` if its subject is a `Wanted` and not a `Refused`; else a type whose name the compiler shows as the reason. */
type Needs<A, Reason, Wanted, Refused = never> =
  A extends AssertionOn<infer T>
    ? IsAny<T> extends true
      ? A
      : [T] extends [Wanted]
        ? [Known<T>] extends [Refused]
          ? { theSubjectMustBe: Reason }
          : A
        : { theSubjectMustBe: Reason }
    : A

type NotBatches = EncoderDecoder | Items<string> | PromiseLike<unknown>

type OnTokenizer<A> = Needs<A, 'a tokenizer', EncoderDecoder>
type OnBatches<A> = Needs<A, 'a batch, batches or a loader', object, NotBatches>
type OnRows<A> = Needs<A, 'rows: a dataset, a corpus or an array', Rows, string>
type OnExamples<A> = Needs<A, 'examples from tokenize()', Rows<AnyExample>>
type OnLoader<A> = Needs<A, 'a loader', Loader, readonly unknown[]>
type OnTimed<A> = Needs<A, 'a loader, a tokenizer or a model', Loader | EncoderDecoder | Model, readonly unknown[]>
type ThroughputArguments<A> =
  A extends AssertionOn<infer T>
    ? IsAny<T> extends true
      ? [options?: With<LoaderThroughputOptions | TokenizerThroughputOptions | SweepOptions>]
      : [T] extends [EncoderDecoder]
        ? [options: With<TokenizerThroughputOptions>]
        : [options?: With<[T] extends [Model] ? SweepOptions : LoaderThroughputOptions>]
    : [options?: With<LoaderThroughputOptions | TokenizerThroughputOptions>]

export type With<Options> = Options & CommonOptions

export const CHECKS: readonly AnyCheck[] = [
  toBeCompatibleWith,
  toBeDisjointFrom,
  toBeSoundPrompts,
  toBeSoundTriplets,
  toBeValidPreferencePairs,
  toBeWellFormedConversations,
  toEncodeDeterministically,
  toHaveAnswerRecallAbove,
  toHaveAnswersAtOffsets,
  toHaveBatchShape,
  toHaveCharactersPerTokenWithin,
  toHaveCleanText,
  toHaveDatasetSize,
  toHaveEosRatioWithin,
  toHaveFertilityBelow,
  toHaveLanguageParityBelow,
  toHaveNoDuplicates,
  toHaveNoRepeatedSequences,
  toHaveNoUnknownTokens,
  toHavePackingEfficiencyAbove,
  toHaveShiftConsistency,
  toHaveSoundChatTemplate,
  toHaveSoundContent,
  toHaveSoundLossMask,
  toHaveSoundShards,
  toHaveSoundVocabulary,
  toHaveTokenIdsInRange,
  toKeepDocumentsApart,
  toKeepUpWith,
  toMatchExamples,
  toMatchPromptSnapshot,
  toMatchRowSchema,
  toMatchSource,
  toMatchTokenSnapshot,
  toPassCheck,
  toPassGopherRules,
  toRankFirst,
  toRoundTrip,
  toScoreAbove,
  toSurviveTruncation,
  toSustainThroughput,
  toTrainSoundlyOn,
]

declare module 'vitest' {
  interface Matchers {
    /** Every document decodes to itself, or the given floors hold. */
    toRoundTrip<A>(
      this: OnTokenizer<A>,
      text: Text,
      options?: With<RoundTripFloors & GroupOptions & ExecutorOptions>,
    ): Promise<void>
    /** Tokens per word is under the limit. */
    toHaveFertilityBelow<A>(
      this: OnTokenizer<A>,
      limit: number,
      text: Text,
      options?: With<GroupOptions & ExecutorOptions>,
    ): Promise<void>
    /** Characters per token is in the range, ends included. */
    toHaveCharactersPerTokenWithin<A>(
      this: OnTokenizer<A>,
      range: Range,
      text: Text,
      options?: With<GroupOptions & ExecutorOptions>,
    ): Promise<void>
    /** No token is the unknown token, or at most `maxRatio` of them. */
    toHaveNoUnknownTokens<A>(this: OnTokenizer<A>, text: Text, options?: With<UnknownTokenOptions>): Promise<void>
    /** Encoding a document again gives the same ids. */
    toEncodeDeterministically<A>(this: OnTokenizer<A>, text: Text, options?: With<DeterminismOptions>): Promise<void>
    /** On every corpus, no baseline is better and no text is lost. Prints the leaderboard. */
    toRankFirst<A>(this: OnTokenizer<A>, options: With<GateOptions>): Promise<void>
    /** A model trained with `previous` would see the same ids. */
    toBeCompatibleWith<A>(
      this: OnTokenizer<A>,
      previous: OtherTokenizer,
      options?: With<CompatibilityOptions>,
    ): Promise<void>
    /** The ids of the text equal those stored in a file, whose path starts from the test's folder. `-u` updates it. */
    toMatchTokenSnapshot<A>(
      this: OnTokenizer<A>,
      text: Text,
      file: string | URL,
      options?: CommonOptions,
    ): Promise<void>
    /** Ids are distinct and fit the embedding, special tokens are whole, and every byte is covered. */
    toHaveSoundVocabulary<A>(this: OnTokenizer<A>, options?: With<VocabularyOptions>): Promise<void>
    /** The template renders every message and ends an answer with a stop token: on probes, or on the given rows. */
    toHaveSoundChatTemplate<A>(this: OnTokenizer<A>, options?: With<SoundTemplateOptions>): Promise<void>
    /** On parallel text, no language costs `limit` times the tokens of the reference. */
    toHaveLanguageParityBelow<A>(
      this: OnTokenizer<A>,
      limit: number,
      languages: Record<string, Text>,
      options?: With<ParityOptions>,
    ): Promise<void>

    /** Each row satisfies a Standard Schema: Zod, Valibot, ArkType. */
    toMatchRowSchema<A>(this: OnRows<A>, schema: Schema, options?: With<GroupOptions>): Promise<void>
    /** The files, the rows and the shares of a mixture are each the number, or within the range. */
    toHaveDatasetSize<A>(this: OnRows<A>, options: With<SizeOptions>): Promise<void>
    /** No text is empty or damaged, or spells a special token. */
    toHaveCleanText<A>(this: OnRows<A>, options?: With<CleanTextOptions>): Promise<void>
    /** No text holds a secret, loops, is a server's error, has lost its letters, or has broken markup. */
    toHaveSoundContent<A>(this: OnRows<A>, options?: With<ContentOptions>): Promise<void>
    /** Every document passes Gopher's rules on quality and repetition, which are for web text. */
    toPassGopherRules<A>(this: OnRows<A>, options?: With<GopherOptions>): Promise<void>
    /** No whole example repeats; with `similarity`, nor nearly. */
    toHaveNoDuplicates<A>(this: OnRows<A>, options?: With<DuplicateOptions>): Promise<void>
    /** Prompts leave the answer to the model and have one ground truth; with a tokenizer, they render and fit. */
    toBeSoundPrompts<A>(this: OnRows<A>, options?: With<SoundPromptsOptions>): Promise<void>
    /** No positive is among the negatives, no text is empty or there twice, and scores and columns fit. */
    toBeSoundTriplets<A>(this: OnRows<A>, options?: With<SoundTripletsOptions>): Promise<void>
    /** Each answer stands in its context at its `answer_start`, in code points. */
    toHaveAnswersAtOffsets<A>(this: OnRows<A>, options?: With<GroupOptions & ExecutorOptions>): Promise<void>
    /** No row shares its normalised text or its tokens, or a long run, with `other`. */
    toBeDisjointFrom<A>(
      this: Needs<A, 'rows or batches', object, EncoderDecoder | PromiseLike<unknown>>,
      other: object,
      options?: With<DisjointOptions>,
    ): Promise<void>
    /** No item is flagged by a check from `defineCheck`. */
    toPassCheck<A, Code extends string>(
      this: OnRows<A>,
      check: OwnCheck<never, Code>,
      options?: WithCodes<With<GroupOptions>, Code>,
    ): Promise<void>

    /** The length limit costs no question, answer or ending. */
    toSurviveTruncation<A>(this: OnExamples<A>, options?: With<GroupOptions & ExecutorOptions>): Promise<void>
    /** The text and trained spans equal those stored in a file, whose path starts from the test's folder. `-u` updates it. */
    toMatchPromptSnapshot<A>(this: OnExamples<A>, file: string | URL, options?: CommonOptions): Promise<void>
    /** Loss falls on the answers and their stop token, and not on what others said. */
    toHaveSoundLossMask<A>(this: OnBatches<A>, options?: With<LossMaskOptions>): Promise<void>
    /** The ids and masks, less padding, equal those of the reference. */
    toMatchExamples<A>(this: OnBatches<A>, reference: object, options?: With<MatchExamplesOptions>): Promise<void>
    /** The trainer gets each row of the source whole, once, in any order, and nothing else. */
    toMatchSource<A>(this: OnBatches<A>, source: Rows, options?: With<SpecialIdOptions>): Promise<void>
    /** Roles are known and in order, no message is empty, and tool calls fit their tools and results. */
    toBeWellFormedConversations<A>(this: OnRows<A>, options?: With<WellFormedOptions>): Promise<void>

    /** The first `k` neighbors hold an answer for more than this share of the questions. */
    toHaveAnswerRecallAbove<A>(this: OnRows<A>, ratio: number, options?: With<RecallOptions>): Promise<void>
    /** The mean score of the predictions is above this figure. */
    toScoreAbove<A>(this: OnRows<A>, mean: number, options?: With<GroupOptions>): Promise<void>
    /** Every pair has two different answers to one prompt: as rows, as examples, or in a trainer's batches. */
    toBeValidPreferencePairs<A>(this: OnBatches<A>, options?: With<PreferencePairOptions>): Promise<void>

    /** Each label is the token that the loss expects there. */
    toHaveShiftConsistency<A>(this: OnBatches<A>, options?: With<ShiftOptions>): Promise<void>
    /** The ids are rectangular integers of this shape and dtype, and the other fields agree with them. */
    toHaveBatchShape<A>(this: OnBatches<A>, options?: With<BatchShape>): Promise<void>
    /** Every id and label is in the vocabulary, and their dtype can hold all of it. */
    toHaveTokenIdsInRange<A>(
      this: OnBatches<A>,
      options: With<IdRangeOptions> & ({ tokenizer: object } | { vocabularySize: number }),
    ): Promise<void>
    /** The index, data, dtype, ids and document ends of token shards agree. */
    toHaveSoundShards<A>(
      this: Needs<A, 'shards(...)', AsyncIterable<{ input_ids: unknown }>>,
      options: With<SoundShardsOptions> & ({ tokenizer: object } | { vocabularySize: number; eosId: number | null }),
    ): Promise<void>
    /** Real tokens fill more than this share of all positions. */
    toHavePackingEfficiencyAbove<A>(this: OnBatches<A>, ratio: number, options?: With<SpecialIdOptions>): Promise<void>
    /** The share of EOS among the tokens that are not padding is in the range, ends included. */
    toHaveEosRatioWithin<A>(this: OnBatches<A>, range: Range, options?: With<SpecialIdOptions>): Promise<void>
    /** Positions and lengths restart at each packed document, and no label crosses its end. */
    toKeepDocumentsApart<A>(this: OnBatches<A>, options?: With<DocumentsApartOptions>): Promise<void>
    /** No row comes twice, in one loader or in a list of them, one for each rank. */
    toHaveNoRepeatedSequences<A>(this: OnBatches<A>, options?: With<RepeatOptions>): Promise<void>

    /** On a few of the batches, nothing but a document's earlier tokens moves its logits, and the loss is their cross-entropy. */
    toTrainSoundlyOn<A>(
      this: Needs<A, 'a model from pythonModel()', PythonModel>,
      batches: object,
      options?: With<TrainingOptions>,
    ): Promise<void>

    /** The loader outruns a model, or never starves a training step of that length. */
    toKeepUpWith<A>(this: OnLoader<A>, consumer: Consumer, options?: With<KeepUpOptions>): Promise<void>

    /** Total tokens over total time reaches the figure. */
    toSustainThroughput<A>(this: OnTimed<A>, tokensPerSecond: number, ...options: ThroughputArguments<A>): Promise<void>
  }
}

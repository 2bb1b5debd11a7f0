import '../matchers/setup.js'
import type { OwnCheck, WithCodes } from '../src/checks/own/define.js'
import { benchmarkSuite, type BatchBenchmarksOptions } from '../src/suites/batch-benchmarks.js'
import { chatSuite, type ChatDataOptions } from '../src/suites/chat.js'
import { datasetSuite, type DatasetContractOptions } from '../src/suites/dataset.js'
import { loaderSuite, type LoaderOptions } from '../src/suites/loader.js'
import { preferenceSuite, type PreferenceDataOptions } from '../src/suites/preference.js'
import { pretrainingSuite, type PretrainingOptions } from '../src/suites/pretraining.js'
import { promptSetSuite, type PromptSetOptions } from '../src/suites/prompt-set.js'
import { retrievalQaSuite, type RetrievalQaSuiteOptions } from '../src/suites/retrieval-qa.js'
import { releaseSuite, type TokenizerReleaseOptions } from '../src/suites/tokenizer-release.js'
import { tripletsSuite, type TripletsOptions } from '../src/suites/triplets.js'
import { declareSuite } from './suite.js'

export { preview, type PreviewOptions } from './preview.js'
export type {
  BatchBenchmarksOptions,
  ChatDataOptions,
  DatasetContractOptions,
  LoaderOptions,
  PreferenceDataOptions,
  PretrainingOptions,
  PromptSetOptions,
  RetrievalQaSuiteOptions,
  TokenizerReleaseOptions,
  TripletsOptions,
}

/** With `also`, the codes of those checks can be allowed, tolerated or made warnings. */
type WithAlso<Options, Code extends string> = WithCodes<Omit<Options, 'also'>, Code> & {
  also?: readonly OwnCheck<never, Code>[]
}

/** A dataset's contract. */
export function describeDataset<Code extends string = never>(options: WithAlso<DatasetContractOptions, Code>): void {
  declareSuite(datasetSuite, options)
}

/** Chat data, from its rows to the tokens that are trained on. */
export function describeChatData<Code extends string = never>(options: WithAlso<ChatDataOptions, Code>): void {
  declareSuite(chatSuite, options)
}

/** Preference pairs, before and after tokenizing. */
export function describePreferenceData<Code extends string = never>(
  options: WithAlso<PreferenceDataOptions, Code>,
): void {
  declareSuite(preferenceSuite, options)
}

/** Prompts for reinforcement learning, with their ground truths. */
export function describePromptSet<Code extends string = never>(options: WithAlso<PromptSetOptions, Code>): void {
  declareSuite(promptSetSuite, options)
}

/** Queries with their positives and negatives, for an embedding model. */
export function describeTriplets<Code extends string = never>(options: WithAlso<TripletsOptions, Code>): void {
  declareSuite(tripletsSuite, options)
}

/** Question answering with retrieved passages, as the trainer will see it. */
export function describeRetrievalQa<Code extends string = never>(
  options: WithAlso<RetrievalQaSuiteOptions, Code>,
): void {
  declareSuite(retrievalQaSuite, options)
}

/** The checks to pass before a pre-training run starts. */
export function describePretraining<Code extends string = never>(options: WithAlso<PretrainingOptions, Code>): void {
  declareSuite(pretrainingSuite, options)
}

/** A loader across its ranks and epochs, and when it is resumed. */
export function describeLoader<Code extends string = never>(options: WithAlso<LoaderOptions, Code>): void {
  declareSuite(loaderSuite, options)
}

/** The checks to pass before a tokenizer ships. */
export function describeTokenizerRelease<Code extends string = never>(
  options: WithAlso<TokenizerReleaseOptions, Code>,
): void {
  declareSuite(releaseSuite, options)
}

/** A model's throughput by batch size and sequence length, and whether a loader keeps up. */
export function describeBatchBenchmarks<Code extends string = never>(
  options: WithAlso<BatchBenchmarksOptions, Code>,
): void {
  declareSuite(benchmarkSuite, options)
}

import '../matchers/setup.js'

export { describePretraining, type PretrainingOptions } from './pretraining.js'
export { describeBatchBenchmarks, type BatchBenchmarksOptions } from './batch-benchmarks.js'
export { describeTokenizerRelease, type TokenizerReleaseOptions } from './tokenizer-release.js'
export { describeDataset, type DatasetContractOptions } from './dataset.js'
export { describeRetrievalQa, type RetrievalQaSuiteOptions } from './retrieval-qa.js'
export { describePreferenceData, type PreferenceDataOptions } from './preference.js'
export { describeChatData, type ChatDataOptions } from './chat.js'

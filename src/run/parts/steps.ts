// All that a recipe can name. A check or a reader that is not here runs only in the test's own thread.
import { toHaveCleanText } from '../../checks/clean-text/check.js'
import { contentByRoles } from '../../checks/content/check.js'
import { toBeWellFormedConversations } from '../../checks/conversations/check.js'
import { toHaveNoDuplicates } from '../../checks/duplicates/check.js'
import { toPassGopherRules } from '../../checks/gopher/check.js'
import { toHaveSoundLossMask } from '../../checks/loss-mask/check.js'
import { toHaveAnswersAtOffsets } from '../../checks/offsets/check.js'
import { toBeValidPreferencePairs } from '../../checks/pairs/check.js'
import { promptCheck } from '../../checks/prompts/check.js'
import { exampleOf as exampleOfPrompt } from '../../checks/prompts/identity.js'
import type { ScanOptions } from '../../checks/shards/result.js'
import { scanShard } from '../../checks/shards/scan.js'
import { toHaveDatasetSize } from '../../checks/size/check.js'
import { toHaveSoundChatTemplate } from '../../checks/template/check.js'
import { toBeSoundTriplets } from '../../checks/triplets/check.js'
import { exampleOf as exampleOfTriplet } from '../../checks/triplets/identity.js'
import { toSurviveTruncation } from '../../checks/truncation/check.js'
import type { RunContext } from '../../core/context.js'
import { createHandle } from '../../core/handle.js'
import { conversations, conversationsOf } from '../../data/conversations/index.js'
import { corpus } from '../../data/corpus.js'
import { dataset } from '../../data/dataset.js'
import { withFields } from '../../data/fields.js'
import { conversationsOfSide } from '../../data/pair-sides.js'
import { preferencePairs } from '../../data/pairs.js'
import { preferencesOf } from '../../data/preferences.js'
import { promptsOf } from '../../data/prompts.js'
import { questions } from '../../data/questions.js'
import { documentsOf, withoutBlanks } from '../../data/text.js'
import { tripletPartsOf, tripletsOf } from '../../data/triplets.js'
import { conversationsOfAnswers } from '../../data/unpaired.js'
import { chatTemplate } from '../../formats/chat-template.js'
import { llmStudio } from '../../formats/llm-studio.js'
import { markerChat } from '../../formats/marker-chat.js'
import { promptCompletion } from '../../formats/prompt-completion.js'
import { retrievalQa } from '../../formats/retrieval-qa.js'
import { tokenize } from '../../formats/tokenize.js'
import type { Shard } from '../../io/shards/shard.js'
import { measurePart, type PassCall } from '../../tokenizers/statistics/parts.js'
import { foldPart, type FoldCall } from '../fold/parts.js'
import { shared } from '../together.js'

export const STEPS = {
  // Each of these gives a handle or a feed.
  dataset,
  corpus,
  conversations,
  preferencePairs,
  questions,
  tokenize,
  conversationsOf,
  conversationsOfSide,
  conversationsOfAnswers,
  preferencesOf,
  promptsOf,
  tripletPartsOf,
  tripletsOf,
  documentsOf: (text: unknown) => documentsOf('corpus', text),
  withoutBlanks,
  withFields,
  shared,

  chatTemplate,
  llmStudio,
  markerChat,
  promptCompletion,
  retrievalQa,

  contentByRoles,
  promptCheck,
  createHandle,

  // Each of these gives the work of a task.
  foldPart: (call: FoldCall) => (context: RunContext) => foldPart(call, context),
  measurePart: (call: PassCall) => (context: RunContext) => measurePart(call, context),
  scanShard: (shard: Shard, options: ScanOptions) => (context: RunContext) => scanShard(shard, options, context),
}

/** What stands for itself. */
export const CONSTANTS = {
  toBeSoundTriplets,
  toBeValidPreferencePairs,
  toBeWellFormedConversations,
  toHaveAnswersAtOffsets,
  toHaveCleanText,
  toHaveDatasetSize,
  toHaveNoDuplicates,
  toHaveSoundChatTemplate,
  toHaveSoundLossMask,
  toPassGopherRules,
  toSurviveTruncation,
  exampleOfPrompt,
  exampleOfTriplet,
}

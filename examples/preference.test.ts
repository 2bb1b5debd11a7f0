import { markerChat, preferencePairs } from 'vitest-llm-data'
import { describePreferenceData } from 'vitest-llm-data/presets'

describePreferenceData({
  data: preferencePairs('examples/data/preference/pairs.jsonl'),
  tokenizer: 'examples/data/tokenizer',
  // Each side begins with the user's turn, so the prompt must not be written before it.
  format: markerChat({ maxLength: 256, repeatPrompt: false }),
  groupBy: 'topic',
})

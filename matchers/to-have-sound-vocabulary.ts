import { checkVocabulary } from '../src/checks/vocabulary/check.js'
import { wholeFrom } from '../src/core/options.js'
import { asTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'

export interface VocabularyOptions {
  /** The number of rows in the model's embedding. By default `vocab_size` of a `config.json` beside the tokenizer. */
  embeddingSize?: number
}

export const toHaveSoundVocabulary = defineMatcher<[], VocabularyOptions>({
  name: 'toHaveSoundVocabulary',
  subject: 'tokenizer',
  parameters: {},
  options: { embeddingSize: wholeFrom(1) },
  check: ({ name, subject, options, context }) =>
    checkVocabulary(asTokenizer(name, subject), options.embeddingSize, context),
})

import { checkCompatibility } from '../src/checks/compatibility/check.js'
import {
  asCorpora,
  loadRequested,
  namedCorpora,
  otherTokenizer,
  type Corpora,
} from '../src/checks/tokenizer/arguments.js'
import { is } from '../src/core/options.js'
import type { Text } from '../src/sources/text.js'
import { asTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'

export interface CompatibilityOptions {
  /** Text to compare the ids on, besides the built-in probes. */
  on?: Text | Corpora
}

export const toBeCompatibleWith = defineMatcher<[previous: unknown], CompatibilityOptions>({
  name: 'toBeCompatibleWith',
  subject: 'tokenizer',
  parameters: { previous: is.checkedLater },
  options: { on: is.checkedLater },
  async check({ name, subject, options: { on }, context }, given) {
    const current = asTokenizer(name, subject)
    const corpora = on === undefined ? [] : namedCorpora(name, asCorpora(on)).map(({ text }) => text)
    const previous = await loadRequested(otherTokenizer(name, 'previous', given))
    return checkCompatibility({ current, previous }, corpora, context)
  },
})

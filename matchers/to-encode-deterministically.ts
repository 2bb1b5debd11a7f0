import { checkDeterminism } from '../src/checks/tokenizer/determinism.js'
import { is, wholeFrom } from '../src/core/options.js'
import { defineMatcher } from './adapter/define.js'
import { onText } from './adapter/subjects.js'

export interface DeterminismOptions {
  /** Encode every document this many times. Without it: 3 times, and of a file without dropout only a first part. */
  repeats?: number
}

export const toEncodeDeterministically = defineMatcher<[text: unknown], DeterminismOptions>({
  name: 'toEncodeDeterministically',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater },
  options: { repeats: wholeFrom(2) },
  check: ({ name, subject, options, context }, text) =>
    checkDeterminism(onText(name, subject, text), options.repeats, context),
})

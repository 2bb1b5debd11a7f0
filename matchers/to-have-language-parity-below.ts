import { namedCorpora } from '../src/checks/tokenizer/arguments.js'
import { checkParity } from '../src/checks/tokenizer/parity.js'
import { UsageError } from '../src/core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import { checkArgument, is, oneOf } from '../src/core/options.js'
import { asTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'

export interface ParityOptions extends ExecutorOptions {
  /** The language that the others are measured against. Default: `en` if it is there, else the first. */
  reference?: string
}

export const toHaveLanguageParityBelow = defineMatcher<[limit: number, languages: unknown], ParityOptions>({
  name: 'toHaveLanguageParityBelow',
  subject: 'tokenizer',
  parameters: { limit: is.positive, languages: is.checkedLater },
  options: { reference: is.string, ...EXECUTOR_RULES },
  check({ name, subject, options, context }, limit, given) {
    const tokenizer = asTokenizer(name, subject)
    const languages = namedCorpora(name, given, 'languages')
    const names = languages.map((language) => language.name)
    if (names.length < 2) throw new UsageError(`${name}: give the same text in two languages or more.`)
    const { reference = names.includes('en') ? 'en' : names[0]! } = options
    checkArgument(name, 'reference', reference, oneOf(...names))
    return checkParity(tokenizer, languages, { limit, reference, executor: options.executor }, context)
  },
})

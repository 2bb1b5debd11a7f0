import { checkChatTemplate, type TemplateSettings } from '../src/checks/template/check.js'
import { either, is, oneOf, rule, wholeFrom } from '../src/core/options.js'
import { rowsOf, type Rows } from '../src/sources/rows.js'
import { asTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'

export interface SoundTemplateOptions extends TemplateSettings {
  /** The conversations to render, as from `conversations(source)`. Default: built-in probes. */
  on?: Rows
}

const token = either(is.string, wholeFrom(0))

export const toHaveSoundChatTemplate = defineMatcher<[], SoundTemplateOptions>({
  name: 'toHaveSoundChatTemplate',
  subject: 'tokenizer',
  parameters: {},
  options: {
    on: is.checkedLater,
    stopTokens: rule(
      'an array of one or more tokens, as texts or ids',
      (value) => Array.isArray(value) && value.length > 0 && value.every((each) => token.accepts(each)),
    ),
    template: is.string,
    toolArguments: oneOf('as-is', 'object'),
    variables: is.object,
  },
  check({ name, subject, options, context }) {
    const tokenizer = asTokenizer(name, subject)
    return checkChatTemplate(
      tokenizer,
      options.on === undefined ? undefined : rowsOf(name, options.on),
      options,
      context,
    )
  },
})

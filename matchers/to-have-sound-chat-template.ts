import { checkChatTemplate, type TemplateSettings } from '../src/checks/template/check.js'
import { is, oneOf } from '../src/core/options.js'
import { rowsOf, type Rows } from '../src/sources/rows.js'
import { asTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'
import { STOP_TOKENS_RULE } from './adapter/subjects.js'

export interface SoundTemplateOptions extends TemplateSettings {
  /** The conversations to render, as from `conversations(source)`. Default: built-in probes. */
  on?: Rows
}

export const toHaveSoundChatTemplate = defineMatcher<[], SoundTemplateOptions>({
  name: 'toHaveSoundChatTemplate',
  subject: 'tokenizer',
  parameters: {},
  options: {
    on: is.checkedLater,
    stopTokens: STOP_TOKENS_RULE,
    released: is.boolean,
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

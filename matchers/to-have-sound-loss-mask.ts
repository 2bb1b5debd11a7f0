import { batchesOf } from '../src/batches/batches.js'
import { checkLossMask } from '../src/checks/examples/loss-mask.js'
import { withTokenRows } from '../src/checks/views/with-rows.js'
import { UsageError } from '../src/core/errors.js'
import { either, is, oneOf, wholeFrom } from '../src/core/options.js'
import type { TrainOn } from '../src/prompts/example.js'
import { templateOf, type ChatTemplate } from '../src/prompts/template/index.js'
import { formatOf } from '../src/prompts/tokenize.js'
import { optionalTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'
import { SPECIAL_ID_RULES, specialIds, STOP_TOKENS_RULE, type SpecialIdOptions } from './adapter/subjects.js'

/** For examples, and batches made of them, each defaults to what the format has. */
export interface LossMaskOptions extends SpecialIdOptions {
  /** Jinja source, a `.jinja` file or the name of one of the tokenizer's templates. Default: the tokenizer's. Null for plain text. */
  template?: string | null
  /** What the trainer means to train on. Default: `assistant`. */
  trainOn?: TrainOn
  /** Tokens that end an answer, besides EOS and the template's own. */
  stopTokens?: readonly (string | number)[]
  bosId?: number
}

export const toHaveSoundLossMask = defineMatcher<[], LossMaskOptions>({
  name: 'toHaveSoundLossMask',
  subject: (_, { metrics }) => (metrics.batches ? 'batches' : 'examples'),
  parameters: {},
  options: {
    template: either(is.string, is.null),
    trainOn: oneOf('assistant', 'last', 'completion', 'all'),
    stopTokens: STOP_TOKENS_RULE,
    bosId: wholeFrom(0),
    ...SPECIAL_ID_RULES,
  },
  async check({ name, subject, options, context }) {
    const feed = batchesOf(name, subject)
    const format = await formatOf(feed)
    const tokenizer = format?.tokenizer ?? optionalTokenizer(name, options)
    if (options.template && !tokenizer) throw new UsageError(`${name}: template needs a tokenizer.`)
    // A format that has no chat template wrote none into its rows, whatever the tokenizer has.
    const template = async (): Promise<ChatTemplate | undefined> =>
      options.template === null
        ? undefined
        : format && options.template === undefined
          ? format.template
          : tokenizer && templateOf(tokenizer, options.template)
    const { trainOn = format?.trainOn, bosId = tokenizer?.special.bos, stopTokens = [] } = options
    const everyAnswer = trainOn === 'assistant' && (format?.trainOn === 'last' || format?.trainOn === 'completion')
    const settings = {
      ...specialIds(name, feed, { ...options, tokenizer }),
      tokenizer,
      template,
      trainOn,
      everyAnswer,
      bosId,
      stopTokens,
    }
    return withTokenRows({ name, options, context }, feed, (rows) => checkLossMask(rows, settings, context))
  },
})

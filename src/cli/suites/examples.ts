import { batchesOf } from '../../batches/batches.js'
import { checkLossMask } from '../../checks/examples/loss-mask.js'
import { checkTruncation } from '../../checks/examples/truncation.js'
import { feedOf, type Handle } from '../../core/handle.js'
import type { AnyExample } from '../../prompts/example.js'
import { formatOf } from '../../prompts/tokenize.js'
import type { Job } from './shared.js'

/** The checks of the loss mask and of truncation, as the presets run them. */
export async function surveyExamples({ survey, tokenizer }: Job, examples: Handle<AnyExample>): Promise<void> {
  await survey.check(async (context) => {
    const feed = batchesOf('init', examples)
    const { template, trainOn } = (await formatOf(feed))!
    const { pad: padId, eos: eosId, bos: bosId } = tokenizer!.loaded.special
    const settings = { tokenizer: tokenizer!.loaded, trainOn, everyAnswer: false, stopTokens: [], padId, eosId, bosId }
    return checkLossMask(feed, { ...settings, template: () => Promise.resolve(template) }, context)
  })
  await survey.check((context) => checkTruncation(feedOf(examples)!, context))
}

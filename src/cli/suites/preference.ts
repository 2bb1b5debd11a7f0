import { checkConversations } from '../../checks/conversations/check.js'
import { checkTruncation } from '../../checks/examples/truncation.js'
import { checkPairs } from '../../checks/pairs/check.js'
import { checkChatTemplate } from '../../checks/template/check.js'
import { feedOf } from '../../core/handle.js'
import { chatTemplate } from '../../prompts/formats/chat-template.js'
import { promptCompletion } from '../../prompts/formats/prompt-completion.js'
import { conversationsOfSides, pairsOf } from '../../prompts/pair-sides.js'
import { asPair, preferencePairs } from '../../prompts/pairs.js'
import { tokenize } from '../../prompts/tokenize.js'
import { commented } from '../code.js'
import { readerOptions, type DataSet } from '../identify.js'
import { addContract, lengthLimit, openSet, type Job } from './shared.js'

export async function addPreference(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, file, tokenizer } = job
  const columns = flags.pick('prompt', 'chosen', 'rejected')
  const words = { heading: 'Preference data', noun: 'pair', variable: 'pairs' }
  const sample = await openSet(job, set, words, preferencePairs, { ...columns, ...readerOptions(flags) })
  await survey.check((context) => checkPairs(sample.feed, { tokenizer: undefined }, context))

  const { chosen, rejected } = asPair({ value: set.first, location: {} }, columns).value
  const isPlain = typeof chosen === 'string' && typeof rejected === 'string'
  const isReady = isPlain ? tokenizer?.loaded.special.eos !== undefined : tokenizer?.hasTemplate
  const sides = isPlain ? [] : conversationsOfSides(pairsOf(sample.feed))
  for (const side of sides) {
    await survey.check((context) => checkConversations(side, tokenizer?.loaded, context))
    if (tokenizer && isReady) await survey.check((context) => checkChatTemplate(tokenizer.loaded, side, {}, context))
  }
  let rendering = {}
  if (tokenizer && isReady) {
    const makeFormat = isPlain ? promptCompletion : chatTemplate
    const limit = await lengthLimit(job, sample, makeFormat(), { orModels: true })
    const format = makeFormat({ maxLength: limit?.value })
    const examples = feedOf(tokenize(sample.handle, { tokenizer: tokenizer.loaded, format }))!
    await survey.check((context) => checkPairs(examples, { tokenizer: undefined }, context))
    await survey.check((context) => checkTruncation(examples, context))
    rendering = {
      tokenizer: tokenizer.code,
      format: file.call(makeFormat.name, { maxLength: limit?.code }),
      checks: { truncation: limit ? undefined : commented(false, 'Give the format a maxLength, and remove this.') },
    }
  } else {
    const lacking = !tokenizer ? 'a tokenizer' : isPlain ? '--eos' : 'a .jinja chat template'
    survey.say(`To test the pairs as a trainer sees them, add ${lacking}.`)
  }
  file.preset('describePreferenceData', `pairs of ${sample.title}`, { data: sample.code, ...rendering })
  await addContract(job, sample, tokenizer)
}

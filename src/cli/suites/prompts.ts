import { exampleOf } from '../../checks/prompts/identity.js'
import { createHandle, feedOf } from '../../core/handle.js'
import { dataset } from '../../data/dataset.js'
import { promptIn, promptsOf } from '../../data/prompts.js'
import { commented } from '../code.js'
import { readerOptions, type DataSet } from '../identify.js'
import { isBarePromptSet } from '../recognise.js'
import { addPreset, openSet, type Job } from './shared.js'

export async function addPrompts(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, tokenizer } = job
  const columns = { prompt: flags.get('prompt') ?? flags.get('messages'), groundTruth: flags.get('groundTruth') }
  const words = { heading: 'Prompt set', noun: 'prompt', variable: 'prompts' }
  const sample = await openSet(job, set, words, dataset, readerOptions(flags))
  if (isBarePromptSet(set, flags))
    survey.say('These rows have no answers, and no ground truth was found. If a column holds it, give --ground-truth.')

  const canRender = tokenizer?.hasTemplate || (tokenizer && typeof promptIn(set.first, columns.prompt) === 'string')
  const maxLength = canRender ? flags.count('maxLength') : undefined
  if (!canRender)
    survey.say(`To test the template and the lengths too, add ${tokenizer ? 'a .jinja chat template' : 'a tokenizer'}.`)
  else if (!maxLength) survey.say("To test your trainer's limit for prompts, give --max-length.")
  const template = commented(false, 'These two need a chat template, and the tokenizer has none.')
  await addPreset(job, 'describePromptSet', `prompts of ${sample.title}`, {
    data: sample.code,
    ...columns,
    tokenizer: tokenizer?.code,
    maxLength,
    heldOut: await job.heldOut?.(set, flags),
    checks: tokenizer && !canRender ? { template, length: false } : undefined,
  })
  const examples = createHandle(promptsOf(feedOf(sample.handle)!, columns)).map(exampleOf)
  await job.contract(job, { ...sample, examples })
}

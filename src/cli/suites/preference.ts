import { asPair, preferencePairs } from '../../data/pairs.js'
import { chatTemplate } from '../../formats/chat-template.js'
import { promptCompletion } from '../../formats/prompt-completion.js'
import { commented } from '../code.js'
import { readerOptions, type DataSet } from '../identify.js'
import { addLoader } from './loader.js'
import { addPreset, lengthLimit, openSet, type Job } from './shared.js'

export async function addPreference(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, file, tokenizer } = job
  const columns = flags.pick('prompt', 'chosen', 'rejected')
  const words = { heading: 'Preference data', noun: 'pair', variable: 'pairs' }
  const sample = await openSet(job, set, words, preferencePairs, { ...columns, ...readerOptions(flags) })

  const { chosen, rejected } = asPair({ value: set.first, location: {} }, columns).value
  const isPlain = typeof chosen === 'string' && typeof rejected === 'string'
  const isReady = isPlain ? tokenizer?.loaded.special.eos !== undefined : tokenizer?.hasTemplate
  const loader = await addLoader(job, sample)
  let rendering: object = { tokenizer: loader && tokenizer!.code }
  if (tokenizer && isReady) {
    const makeFormat = isPlain ? promptCompletion : chatTemplate
    const limit = await lengthLimit(job, sample, makeFormat(), { orModels: true })
    rendering = {
      tokenizer: tokenizer.code,
      format: file.format(makeFormat, { ...limit }),
      checks: { truncation: limit ? undefined : commented(false, 'Give the format a maxLength, and remove this.') },
    }
  } else {
    if (loader) rendering = { ...rendering, checks: { template: false, tokenized: false, truncation: false } }
    const lacking = !tokenizer ? 'a tokenizer' : isPlain ? '--eos' : 'a .jinja chat template'
    survey.say(`To test the pairs as a trainer sees them, add ${lacking}.`)
  }
  await addPreset(job, 'describePreferenceData', `pairs of ${sample.title}`, {
    data: sample.code,
    ...rendering,
    loader,
  })
  await job.contract(job, sample, tokenizer)
}

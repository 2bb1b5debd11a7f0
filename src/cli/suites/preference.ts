import { isUnpaired } from '../../data/labels.js'
import { preferencePairs, preferenceReader } from '../../data/pairs.js'
import { isPlain as isText } from '../../data/preferences.js'
import { chatTemplate } from '../../formats/chat-template.js'
import { promptCompletion } from '../../formats/prompt-completion.js'
import { commented } from '../code.js'
import { readerOptions, type DataSet } from '../identify.js'
import { addLoader } from './loader.js'
import { addPreset, lengthLimit, openSet, type Job } from './shared.js'

const PAIRS = { heading: 'Preference data', noun: 'pair', variable: 'pairs' }
const ANSWERS = { heading: 'Unpaired preference data', noun: 'labelled answer', variable: 'answers' }

export async function addPreference(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, file, tokenizer } = job
  const columns = flags.pick('prompt', 'chosen', 'rejected')
  const words = isUnpaired(set.first) ? ANSWERS : PAIRS
  const sample = await openSet(job, set, words, preferencePairs, { ...columns, ...readerOptions(flags) })

  const isPlain = isText(preferenceReader(columns)({ value: set.first, location: {} }).value)
  const isReady = isPlain ? tokenizer?.loaded.special.eos !== undefined : tokenizer?.hasTemplate
  const loader = await addLoader(job, sample)
  let rendering: { checks?: object; [option: string]: unknown } = { tokenizer: loader && tokenizer!.code }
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
    survey.say(`To test the ${words.variable} as a trainer sees them, add ${lacking}.`)
  }
  await addPreset(job, 'describePreferenceData', `${words.variable} of ${sample.title}`, {
    data: sample.code,
    ...rendering,
    ...(flags.has('mediaFolder') && { checks: { ...rendering.checks, conversations: flags.pick('mediaFolder') } }),
    loader,
  })
  await job.contract(job, sample, tokenizer)
}

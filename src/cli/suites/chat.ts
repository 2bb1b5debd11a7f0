import { conversations } from '../../data/conversations/index.js'
import { chatTemplate } from '../../formats/chat-template.js'
import { commented } from '../code.js'
import { readerOptions, type DataSet } from '../identify.js'
import { addLoader, shiftOf, trainOnOf } from './loader.js'
import { addPreset, lengthLimit, openSet, type Job } from './shared.js'

export async function addChat(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, file, tokenizer } = job
  const options = { ...flags.pick('messages', 'prompt', 'answer'), ...readerOptions(flags) }
  const words = { heading: 'Chat data', noun: 'conversation', variable: 'chats' }
  const sample = await openSet(job, set, words, conversations, options)
  const loader = await addLoader(job, sample)
  // TRL trains on the completion of such rows, and gives plain text no template.
  const completion = loader && set.first.completion
  const trainOn = tokenizer && (trainOnOf(job) ?? (completion ? 'completion' : undefined))

  let [format, checks]: [unknown, object] = [undefined, {}]
  if (tokenizer?.hasTemplate) {
    const limit = await lengthLimit(job, sample, chatTemplate(), { orModels: true })
    format = file.format(chatTemplate, { ...limit, trainOn })
    checks = {
      lossMask: typeof completion === 'string' ? { template: null } : undefined,
      truncation: limit ? undefined : commented(false, 'Give chatTemplate a maxLength, and remove this.'),
    }
  } else {
    survey.say(
      `To test ${loader ? 'the template' : 'the loss mask'} and truncation too, add ${tokenizer ? 'a .jinja chat template' : 'a tokenizer'}.`,
    )
    const template = commented(
      false,
      `These ${loader ? 'two' : 'three'} need a chat template, and the tokenizer has none.`,
    )
    if (tokenizer)
      checks = loader
        ? { template, truncation: false, lossMask: { trainOn } }
        : { template, lossMask: false, truncation: false }
  }
  await addPreset(job, 'describeChatData', `conversations of ${sample.title}`, {
    data: sample.code,
    tokenizer: tokenizer?.code,
    format,
    loader,
    checks: {
      ...checks,
      conversations: flags.has('mediaFolder') ? flags.pick('mediaFolder') : undefined,
      shift: shiftOf(job, loader),
    },
  })
  await job.contract(job, sample)
}

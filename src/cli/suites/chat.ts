import { conversations } from '../../data/conversations/index.js'
import { chatTemplate } from '../../formats/chat-template.js'
import { commented } from '../code.js'
import { readerOptions, type DataSet } from '../identify.js'
import { addContract, addPreset, lengthLimit, openSet, type Job } from './shared.js'

export async function addChat(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, file, tokenizer } = job
  const options = { ...flags.pick('messages', 'prompt', 'answer'), ...readerOptions(flags) }
  const words = { heading: 'Chat data', noun: 'conversation', variable: 'chats' }
  const sample = await openSet(job, set, words, conversations, options)

  let rendering = {}
  if (tokenizer?.hasTemplate) {
    const limit = await lengthLimit(job, sample, chatTemplate(), { orModels: true })
    rendering = {
      format: file.format(chatTemplate, { ...limit }),
      checks: { truncation: limit ? undefined : commented(false, 'Give chatTemplate a maxLength, and remove this.') },
    }
  } else {
    survey.say(`To test the loss mask and truncation too, add ${tokenizer ? 'a .jinja chat template' : 'a tokenizer'}.`)
    const template = commented(false, 'These three need a chat template, and the tokenizer has none.')
    if (tokenizer) rendering = { checks: { template, lossMask: false, truncation: false } }
  }
  await addPreset(job, 'describeChatData', `conversations of ${sample.title}`, {
    data: sample.code,
    tokenizer: tokenizer?.code,
    ...rendering,
  })
  await addContract(job, sample)
}

import { checkConversations } from '../../checks/conversations/check.js'
import { checkChatTemplate } from '../../checks/template/check.js'
import { conversations, conversationsOf } from '../../prompts/conversations/index.js'
import { chatTemplate } from '../../prompts/formats/chat-template.js'
import { tokenize } from '../../prompts/tokenize.js'
import { commented } from '../code.js'
import { readerOptions, type DataSet } from '../identify.js'
import { surveyExamples } from './examples.js'
import { addContract, lengthLimit, openSet, type Job } from './shared.js'

export async function addChat(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, file, tokenizer } = job
  const options = { ...flags.pick('messages', 'prompt', 'answer'), ...readerOptions(flags) }
  const words = { heading: 'Chat data', noun: 'conversation', variable: 'chats' }
  const sample = await openSet(job, set, words, conversations, options)
  await survey.check((context) => checkConversations(conversationsOf(sample.feed), tokenizer?.loaded, context))

  let rendering = {}
  if (tokenizer?.hasTemplate) {
    await survey.check((context) => checkChatTemplate(tokenizer.loaded, sample.feed, {}, context))
    const limit = await lengthLimit(job, sample, chatTemplate(), { orModels: true })
    const format = chatTemplate({ maxLength: limit?.value })
    await surveyExamples(job, tokenize(sample.handle, { tokenizer: tokenizer.loaded, format }))
    rendering = {
      format: file.call('chatTemplate', { maxLength: limit?.code }),
      checks: { truncation: limit ? undefined : commented(false, 'Give chatTemplate a maxLength, and remove this.') },
    }
  } else {
    survey.say(`To test the loss mask and truncation too, add ${tokenizer ? 'a .jinja chat template' : 'a tokenizer'}.`)
    const template = commented(false, 'These three need a chat template, and the tokenizer has none.')
    if (tokenizer) rendering = { checks: { template, lossMask: false, truncation: false } }
  }
  file.preset('describeChatData', `conversations of ${sample.title}`, {
    data: sample.code,
    tokenizer: tokenizer?.code,
    ...rendering,
  })
  await addContract(job, sample)
}

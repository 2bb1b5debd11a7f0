import { checkAnswerRecall } from '../../checks/retrieval/recall.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { retrievalQa } from '../../prompts/formats/retrieval-qa.js'
import { questions, type QuestionsOptions } from '../../prompts/questions.js'
import { tokenize } from '../../prompts/tokenize.js'
import { commented } from '../code.js'
import { readerOptions, type DataSet } from '../identify.js'
import { surveyExamples } from './examples.js'
import { addContract, HEADROOM, lengthLimit, openSet, type Job } from './shared.js'

const UNCUT = 2 ** 24

export async function addQuestions(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, file, tokenizer } = job
  const retrieved = set.first.ctxs ? 'retrieved' : set.first.bert_pretrain_corpus_neighbours ? 'bert' : undefined
  const options: QuestionsOptions = {
    ...flags.pick('question', 'answer', 'context'),
    neighborSource: flags.has('context') ? undefined : retrieved,
    ...readerOptions(flags),
  }
  const words = { heading: 'QA data', noun: 'question', variable: 'qa' }
  const sample = await openSet(job, set, words, questions, options)
  const found = await survey.attempt((context) =>
    checkAnswerRecall(sample.feed, 0, { k: 1, tokenizer: undefined }, context),
  )
  const { recall = 0, withoutPassage = sample.count } = (found?.metrics ?? {}) as Record<string, number>
  if (withoutPassage === sample.count) {
    survey.say('No question has a passage, so only the rows are tested. If a column holds them, give --context.')
    return addContract(job, sample, tokenizer)
  }

  survey.say(`The first passage holds the answer for ${percent(recall)} of them.`)
  const above = Math.floor(recall * (1 - HEADROOM) * 100) / 100
  const measured = `Measured ${figure(recall)} on ${plural(sample.count, 'question')}, less 10%.`
  // With none found, no floor can be measured. The test then fails, until the passages are mended or it is removed.
  if (recall === 0) await survey.check(() => Promise.resolve(found!))

  let task: string | undefined
  for await (const first of sample.handle.take(1)) task = first.task === undefined ? 'nq' : undefined
  const canTokenize = tokenizer?.loaded.special.eos !== undefined
  if (!canTokenize) survey.say(`To test the prompts too, add ${tokenizer ? '--eos' : 'a tokenizer'}.`)
  const limit =
    canTokenize && (await lengthLimit(job, sample, retrievalQa({ task, maxLength: UNCUT }), { orModels: false }))
  if (tokenizer && limit) {
    const format = retrievalQa({ task, maxLength: limit.value! })
    await surveyExamples(job, tokenize(sample.handle, { tokenizer: tokenizer.loaded, format }))
    file.preset('describeRetrievalQa', `prompts of ${sample.title}`, {
      data: sample.code,
      tokenizer: tokenizer.code,
      format: file.call('retrievalQa', {
        task: task && commented(task, "Megatron's prompt for short answers. docs/retrieval-qa.md has the others."),
        maxLength: limit.code,
      }),
      checks: { recall: commented({ above }, measured) },
    })
  } else {
    const title = `the passages of ${sample.title} hold the answers`
    file.test(title, sample.code, 'toHaveAnswerRecallAbove', [above], {}, measured)
  }
  await addContract(job, sample, tokenizer)
}

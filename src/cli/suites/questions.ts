import { toHaveAnswersAtOffsets } from '../../checks/offsets/check.js'
import { toHaveAnswerRecallAbove } from '../../checks/recall/check.js'
import { feedOf } from '../../core/handle.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { questions, type Question, type QuestionsOptions } from '../../data/questions.js'
import { retrievalQa } from '../../formats/retrieval-qa.js'
import { invoke, type Invocation } from '../../run/check.js'
import { commented } from '../code.js'
import { readerOptions, type DataSet } from '../identify.js'
import { measure } from '../survey.js'
import { addPreset, HEADROOM, lengthLimit, openSet, suiteOf, UNCUT, type Job, type Sample } from './shared.js'

const PROBED = 2000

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
  const probed = job.writesTest ? sample.handle : sample.handle.take(PROBED)
  const found = await survey.attempt(({ flagsMisfits }) =>
    measure(invoke(toHaveAnswerRecallAbove, probed, 0, {}), { redact: survey.redact, flagsMisfits }),
  )
  const { recall = 0, withoutPassage } = (found?.metrics ?? {}) as Record<string, number>
  if (!found || withoutPassage === found.checked) {
    survey.say('No question has a passage, so only the rows are tested. If a column holds them, give --context.')
    return job.contract(job, sample, tokenizer)
  }

  if (job.writesTest) survey.say(`The first passage holds the answer for ${percent(recall)} of them.`)
  const above = Math.floor(recall * (1 - HEADROOM) * 100) / 100
  const measured = `Measured ${figure(recall)} on ${plural(sample.count, 'question')}, less 10%.`

  let task: string | undefined
  await survey.attempt(async (context) => {
    for await (const [first] of feedOf(sample.handle.take(1))!.read(context))
      task = (first!.value as Question).task === undefined ? 'nq' : undefined
  })
  const canTokenize = tokenizer?.loaded.special.eos !== undefined
  if (!canTokenize) survey.say(`To test the prompts too, add ${tokenizer ? '--eos' : 'a tokenizer'}.`)
  const limit =
    canTokenize && (await lengthLimit(job, sample, retrievalQa({ task, maxLength: UNCUT }), { orModels: false }))
  if (tokenizer && limit) {
    await addPreset(job, 'describeRetrievalQa', `prompts of ${sample.title}`, {
      data: sample.code,
      tokenizer: tokenizer.code,
      format: file.format(retrievalQa, {
        task: task && commented(task, "Megatron's prompt for short answers. docs/retrieval-qa.md has the others."),
        ...limit,
      }),
      checks: { recall: commented({ above: job.writesTest ? above : 0 }, measured) },
    })
  } else if (!job.writesTest) {
    const calls = (tuning: object): Invocation => invoke(toHaveAnswerRecallAbove, sample.handle, 0, tuning)
    await survey.run(suiteOf('recall', 'some passages hold their answers', calls))
    await addOffsets(job, sample)
  } else {
    // With none found, no floor can be measured. The test then fails, until the passages are mended or it is removed.
    survey.tell?.(found)
    const title = `the passages of ${sample.title} hold the answers`
    file.test(title, sample.code, 'toHaveAnswerRecallAbove', [above], {}, measured)
    await addOffsets(job, sample)
  }
  await job.contract(job, sample, tokenizer)
}

/** Without a tokenizer, the preset that has this check is not called. */
async function addOffsets({ survey, file, writesTest }: Job, { handle, code, title }: Sample<Question>): Promise<void> {
  const calls = (tuning: object): Invocation => invoke(toHaveAnswersAtOffsets, handle, tuning)
  if (!writesTest) return survey.run(suiteOf('offsets', 'every answer stands at its offset', calls))
  const found = await survey.attempt(() => measure(calls({}), { redact: survey.redact }))
  if (!found) return
  survey.tell?.(found)
  file.test(`the answers of ${title} stand at their offsets`, code, 'toHaveAnswersAtOffsets', [], {})
}

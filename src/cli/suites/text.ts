import { statisticsWithTokens } from '../../checks/common/on-text.js'
import { figure, plural } from '../../core/numbers.js'
import { listSome, quote } from '../../core/quote.js'
import { didYouMean } from '../../core/suggest.js'
import { corpus } from '../../data/corpus.js'
import { dataset } from '../../data/dataset.js'
import { documentsOf, withoutBlanks } from '../../data/text.js'
import { namesWhere } from '../../io/column-names.js'
import { basicMetrics } from '../../tokenizers/statistics/metrics.js'
import { commented } from '../code.js'
import { readerOptions, textColumn, type DataSet } from '../identify.js'
import { addLoader, shiftOf } from './loader.js'
import { addPreset, HEADROOM, openSet, type Job, type Sample } from './shared.js'

/** The columns that tell a kind of data, and are too long to be like another word by chance. */
const TELLING = ['messages', 'conversations', 'instruction', 'completion', 'chosen', 'rejected', 'question']
const KNOWN = namesWhere(() => true)

export async function addDataset(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, tokenizer } = job
  const words = { heading: 'Dataset', noun: 'row', variable: 'rows' }
  const sample = await openSet(job, set, words, dataset, readerOptions(flags))
  const columns = Object.keys(set.first)
  if (!survey.redact) survey.say(`Columns: ${listSome(columns.map((name) => quote(name)))}.`)
  if (columns.some((name) => name.length > 40 || /[?？。]/.test(name)))
    survey.say('A column name reads like data. If the file has no header, name its columns with --columns.')
  for (const name of survey.redact || flags.has('as') ? [] : columns.filter((each) => !KNOWN.includes(each))) {
    const hint = didYouMean(name, TELLING)
    if (hint) survey.say(`No trainer reads a column ${quote(name)}.${hint}`)
  }
  if (!flags.has('as'))
    survey.say(
      'If it is a corpus or a chat set, name its columns with --text, or with --prompt and --answer. For prompts or triplets, give --as.',
    )
  await job.contract(job, sample, tokenizer)
}

export async function addCorpus(job: Job, set: DataSet): Promise<void> {
  const column = job.flags.get('text') ?? textColumn(set.first)
  const options = { text: column === 'text' ? undefined : column, ...readerOptions(job.flags) }
  const sample = await openSet(job, set, { heading: 'Corpus', noun: 'document', variable: 'text' }, corpus, options)
  if (job.tokenizer) await addPretraining(job, sample)
  await job.contract(job, sample, job.tokenizer)
}

async function addPretraining(job: Job, sample: Sample<string>): Promise<void> {
  const { survey, file, tokenizer } = job
  const text = withoutBlanks(documentsOf('init', sample.handle))
  const on = { tokenizer: tokenizer!.loaded, text }
  const statistics = job.writesTest && (await survey.attempt((context) => statisticsWithTokens(on, context)))

  let limits
  if (statistics) {
    const { fertility, charactersPerToken: length, documents } = basicMetrics(statistics)
    survey.say(`${figure(fertility)} tokens per word, and ${figure(length)} characters per token.`)
    const measured = (value: number): string => `Measured ${figure(value)} on ${plural(documents, 'document')}`
    const raised = (value: number): number => Math.ceil(value * (1 + HEADROOM) * 100) / 100
    const within = [Math.floor(length * (1 - HEADROOM) * 100) / 100, raised(length)]
    limits = {
      fertility: commented({ below: raised(fertility) }, `${measured(fertility)}, plus 10%.`),
      charactersPerToken: commented({ within }, `${measured(length)}, with 10% either way.`),
    }
  }
  const common = { tokenizer: tokenizer!.code, corpus: sample.code }
  const loader = await addLoader(job, sample)
  const ofLoader = loader && {
    shift: shiftOf(job, loader),
    packing: commented(false, 'To judge padding and speed, give these { above: 0.8 } and { tokensPerSecond: 30_000 }.'),
    throughput: false,
  }
  await addPreset(job, 'describePretraining', `tokens of ${sample.title}`, {
    ...(loader ? { tokenizer: common.tokenizer, source: sample.code, loader } : common),
    take: job.writesTest ? undefined : Infinity,
    checks: {
      ...(sample.isWhole && limits),
      content: commented(false, 'The contract below has this check.'),
      ...ofLoader,
    },
  })
  if (sample.isWhole || !statistics) return
  survey.say('These two limits are tested on the same documents. The other checks read on.')
  file.preset('describePretraining', `lengths of the first tokens of ${sample.title}`, {
    ...common,
    take: commented(statistics.documents, 'The limits hold for the documents that they were measured on.'),
    checks: { ...limits, roundTrip: false, unknownTokens: false, determinism: false, content: false },
  })
}

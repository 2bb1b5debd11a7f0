// From paths to the suites that test them, for both commands.
import { sep } from 'node:path'
import { UsageError } from '../core/errors.js'
import { escapeInvisible } from '../core/escape.js'
import { listSome } from '../core/quote.js'
import type { Flags } from './arguments.js'
import { asTokenizerPath } from './find-tokenizer.js'
import type { DataSet } from './identify.js'
import { addChat } from './suites/chat.js'
import { refuseLoaderWithout } from './suites/loader.js'
import { addPreference } from './suites/preference.js'
import { addPrompts } from './suites/prompts.js'
import { addQuestions } from './suites/questions.js'
import { addShards } from './suites/shards.js'
import type { Job } from './suites/shared.js'
import { addCorpus, addDataset } from './suites/text.js'
import { addTokenizer } from './suites/tokenizer.js'
import { addTriplets } from './suites/triplets.js'
import type { Kind } from './usage.js'

const SUITES: Record<Kind, (job: Job, set: DataSet) => Promise<void>> = {
  corpus: addCorpus,
  dataset: addDataset,
  chat: addChat,
  preference: addPreference,
  prompts: addPrompts,
  triplets: addTriplets,
  qa: addQuestions,
  shards: addShards,
}

interface GivenPaths {
  tokenizer?: string
  template?: string
  data: string[]
  /** The data files in the tokenizer's folder that were not named. */
  beside: string[]
}

export function rowsToRead(flags: Flags, usual: number): number {
  return flags.get('rows') === 'all' ? Infinity : (flags.count('rows') ?? usual)
}

export async function planTests(job: Job, { tokenizer, template, beside }: GivenPaths, sets: DataSet[]): Promise<void> {
  if (tokenizer) {
    const probeTemplate =
      sets.length === 0 || (template !== undefined && !sets.some(({ kind }) => kind === 'chat' || kind === 'prompts'))
    job.tokenizer = await addTokenizer(job, { path: tokenizer, template, probeTemplate })
    if (beside.length > 0) job.survey.say(`Data in its folder is read only if you name it: ${listSome(beside, 4)}.`)
  }
  refuseLoaderWithout(job, sets)
  for (const set of sets) await SUITES[set.kind]({ ...job, flags: job.flags.withSplit(set.split) }, set)
  job.flags.refuseUnused()
}

export async function sortPaths(given: string[], flags: Flags): Promise<GivenPaths> {
  const portable = (path: string): string => path.replaceAll(sep, '/')
  const tokenizers = flags.has('tokenizer') ? [portable(flags.get('tokenizer')!)] : []
  const [templates, data, beside]: [string[], string[], string[]] = [[], [], []]
  for (const path of given.map(portable)) {
    if (path === '') throw new UsageError('One of the paths is empty.')
    const found = flags.has('tokenizer') || path.endsWith('.jinja') ? undefined : await asTokenizerPath(path)
    const list = found ? tokenizers : path.endsWith('.jinja') ? templates : data
    list.push(path)
    beside.push(...(found?.beside ?? []))
  }
  for (const [what, found] of Object.entries({ tokenizer: tokenizers, 'chat template': templates })) {
    if (found.length < 2) continue
    const names = escapeInvisible(listSome(found, 4))
    throw new UsageError(
      `A test takes one ${what}, but these are ${found.length}: ${names}. Run the command for each, init with --name.`,
    )
  }
  if (templates.length > 0 && tokenizers.length === 0)
    throw new UsageError('A chat template is tested with its tokenizer. Add the path of that.')
  return {
    tokenizer: tokenizers[0],
    template: templates[0],
    data,
    beside: beside.filter((name) => !data.some((path) => path.endsWith(name))),
  }
}

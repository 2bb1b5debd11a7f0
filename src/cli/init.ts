import { sep } from 'node:path'
import { InputError, UsageError } from '../core/errors.js'
import { plural } from '../core/numbers.js'
import { escapeInvisible, listSome } from '../core/quote.js'
import type { Flags, Kind } from './arguments.js'
import { TestFile } from './code.js'
import { asTokenizerPath } from './find-tokenizer.js'
import { identify, type DataSet } from './identify.js'
import { existingConfig, isTaken, planProject, writeProject } from './project.js'
import { addChat } from './suites/chat.js'
import { refuseLoaderWithout } from './suites/loader.js'
import { addPreference } from './suites/preference.js'
import { addQuestions } from './suites/questions.js'
import { addShards } from './suites/shards.js'
import type { Job } from './suites/shared.js'
import { addCorpus, addDataset } from './suites/text.js'
import { addTokenizer } from './suites/tokenizer.js'
import { Survey } from './survey.js'

const ROWS = 2000
const SUITES: Record<Kind, (job: Job, set: DataSet) => Promise<void>> = {
  corpus: addCorpus,
  dataset: addDataset,
  chat: addChat,
  preference: addPreference,
  qa: addQuestions,
  shards: addShards,
}

/** Looks at the paths, and writes their test into the working directory. Nothing is written unless all of it can be. */
export async function init(paths: string[], flags: Flags, print: (text: string) => void): Promise<void> {
  const testFile = testFileOf(flags)
  const redact = flags.get('redact') !== undefined
  const survey = new Survey(print, redact)
  const file = new TestFile({ standalone: existingConfig() !== undefined, redact })
  const job: Job = { flags, survey, file, rows: flags.get('rows') === 'all' ? Infinity : (flags.count('rows') ?? ROWS) }

  const { tokenizer, template, data, beside } = await sortPaths(paths, flags)
  const sets = await identify(data, flags)
  if (tokenizer) {
    const probeTemplate = sets.length === 0 || (template !== undefined && !sets.some(({ kind }) => kind === 'chat'))
    job.tokenizer = await addTokenizer(job, { path: tokenizer, template, probeTemplate })
    if (beside.length > 0) survey.say(`Data in its folder is read only if you name it: ${listSome(beside, 4)}.`)
  }
  refuseLoaderWithout(job, sets)
  for (const set of sets) await SUITES[set.kind](job, set)
  flags.refuseUnused()

  const project = planProject(testFile, file.toString(), redact)
  writeProject(project)
  print(['', `Wrote ${[...project.files.keys()].join(', ')}.`, ...project.advice].join('\n'))
  print(`\n${verdictOf(survey)} To run the test:\n\n  ${project.command}\n`)
}

function testFileOf(flags: Flags): string {
  const name = flags.get('name')?.replace(/\.test\.ts$/, '') ?? 'data'
  if (!/^\w[\w.-]{0,99}$/.test(name))
    throw new UsageError('--name takes letters from a to z, digits, dots, dashes and underscores, as in --name sft.')
  const file = `${name}.test.ts`
  if (!isTaken(file)) return file
  throw new InputError('It exists, and init overwrites nothing.', {
    location: { file },
    fix: 'Remove it, or choose another name with --name.',
  })
}

async function sortPaths(
  given: string[],
  flags: Flags,
): Promise<{ tokenizer?: string; template?: string; data: string[]; beside: string[] }> {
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
      `A test takes one ${what}, but these are ${found.length}: ${names}. Run init for each, with --name.`,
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

function verdictOf({ errors, warnings, partial }: Survey): string {
  const found = `Found ${plural(errors, 'error')} and ${plural(warnings, 'warning')}${partial ? ' in the part that was read' : ''}.`
  return errors > 0 ? `${found} The test fails until the errors are mended.` : found
}

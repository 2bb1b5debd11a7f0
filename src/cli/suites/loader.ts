import { inspectLoader, pythonLoader } from '../../batches/python-loader.js'
import { UsageError } from '../../core/errors.js'
import { plural } from '../../core/numbers.js'
import type { TrainOn } from '../../formats/example.js'
import { Code, commented, literal } from '../code.js'
import type { DataSet } from '../identify.js'
import { addPreset, type Job, type Sample } from './shared.js'

/** The parameters by which a function is told its share, and their values for the whole of the first epoch. */
const ROLES = {
  rank: { names: ['rank'], whole: 0 },
  ranks: { names: ['ranks', 'world_size', 'num_replicas'], whole: 1 },
  epoch: { names: ['epoch'], whole: 0 },
}
const RESUME_AFTER = 3

/** A loader is matched to one set of text, which takes the tokenizer. */
export function refuseLoaderWithout({ flags, tokenizer, writesTest, rows }: Job, sets: DataSet[]): void {
  if (!flags.has('loader')) return
  if (!writesTest && rows < Infinity) throw new UsageError('--loader is matched to all rows. Leave --rows out.')
  if (!tokenizer) throw new UsageError('--loader needs the tokenizer of its ids. Add the path of that.')
  const matched = sets.filter(({ kind }) => ['chat', 'preference', 'corpus'].includes(kind))
  if (matched.length === 1) return
  throw new UsageError(
    `--loader is matched to one set of conversations, pairs or documents, but the paths hold ${plural(matched.length, 'such set')}. Name the files that it reads, and no others.`,
  )
}

export function trainOnOf({ flags }: Job): TrainOn | undefined {
  return flags.oneOf('trainOn', ['assistant', 'last', 'completion', 'all'])
}

/**
 * Declares the loader in the test, and tests its ranks, epochs and checkpoints where it has such. Undefined without
 * `--loader`. It has no value where init reads only a part of the rows, since the loader gives all.
 */
export async function addLoader(job: Job, { isWhole }: Sample<unknown>): Promise<Code | undefined> {
  const { flags, survey, file, tokenizer } = job
  const target = flags.get('loader')
  if (target === undefined) return undefined
  const python = flags.get('python')
  const wholes = Object.values(ROLES).flatMap(({ names, whole }) => names.map((name) => [name, whole] as const))
  const { parameters, batches, isStateful } = await inspectLoader(
    target,
    { python },
    Object.fromEntries(wholes),
    RESUME_AFTER + 1,
  )
  const taken = Object.entries(ROLES).flatMap(([role, { names, whole }]) =>
    parameters.filter((name) => names.includes(name)).map((name) => ({ role, name, whole })),
  )
  const argsOf = (value: (each: (typeof taken)[number]) => unknown): Record<string, unknown> =>
    Object.fromEntries(taken.map((each) => [each.name, value(each)]))
  const options = { python, args: argsOf(({ whole }) => whole) }
  const code = file.declare(
    'loader',
    file.call('pythonLoader', target, options),
    isWhole ? pythonLoader(target, options) : undefined,
  )
  if (!isWhole) survey.say(`The test matches ${target} to all rows. With --rows all, init does so too.`)

  const has = (role: string): boolean => taken.some((each) => each.role === role)
  const compared = {
    ranks: has('rank') && has('ranks') ? 2 : undefined,
    epochs: has('epoch') ? 2 : undefined,
    // Each of two ranks has half of the batches.
    resumeAfter:
      isStateful && batches > 1
        ? commented(batches > RESUME_AFTER ? RESUME_AFTER : 1, 'A rank must have more batches than this.')
        : undefined,
  }
  if (Object.values(compared).every((each) => each === undefined)) {
    survey.say('To test ranks and epochs too, give the function the parameters rank, ranks and epoch.')
    return code
  }
  const resumeAfter = compared.resumeAfter && new Code('resumeAfter')
  const given = [...new Set(taken.map(({ role }) => role)), ...(resumeAfter ? ['resumeAfter'] : [])]
  const call = file.call('pythonLoader', target, { python, args: argsOf(({ role }) => new Code(role)), resumeAfter })
  const loader = new Code(
    `(${literal(Object.fromEntries(given.map((role) => [role, new Code(role)])))}) => ${call.text}`,
    (part: Record<string, number>) =>
      pythonLoader(target, { python, args: argsOf(({ role }) => part[role]), resumeAfter: part.resumeAfter }),
  )
  const preset = ['describeLoader', target, { loader, ...compared, tokenizer: tokenizer!.code }] as const
  if (job.writesTest) file.preset(...preset)
  else await addPreset(job, ...preset)
  return code
}

/** The tuning of the check of the shift. Without `--labels`, the names of the fields decide. */
export function shiftOf({ flags }: Job, loader: Code | undefined): object | undefined {
  const convention = loader && flags.oneOf('labels', ['shifted', 'aligned'])
  return convention && { convention }
}

// Decides whether a check's source is read in parts, and brings together the checks that read the same one.
import type { RunContext, SharedFeed } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import type { Job, Spread } from '../../core/executor.js'
import { NeedsWhole } from '../../core/part.js'
import { recipeOfTokenizer, type TokenizerRecipe } from '../../tokenizers/recipe.js'
import { partsOf } from '../../tokenizers/tokenizer.js'
import { keyOfPlan } from '../cache/keys.js'
import { cacheFolderOf } from '../cache/store.js'
import { startFindingOfClass } from '../cache/tokenizer-class.js'
import { listingOf } from './listing.js'
import { localOutcomes } from './local.js'
import { mergeOutcomes, Mishap } from './merge.js'
import { planOf, StaysHere, type Plan } from './plan.js'
import { remoteOutcomes } from './remote.js'
import type { Member, Outcome, Team } from './team.js'
import { eachFile } from './whole-files.js'

/** Less than this is checked sooner than it is divided, and smaller files than this sooner than each is planned. */
const [LEAST_BYTES, LEAST_FILE_BYTES] = [2e6, 1e5]

export const spread: Spread = {
  inParts,
  eachFile,
  refuseLocal: (feed, context) => void portable(feed, context),
  async contentOf(feed, context) {
    const source = portable(feed, { ...context, execution: undefined })?.source
    if (!source) return ''
    const listing = await listingOf(source, context)
    let all = ''
    // A file on the Hub is known by its commit, and one that cannot be read is for its reader to refuse.
    for (const file of listing.files)
      all += file.isRemote ? '' : await listing.contentOf(file, context.signal).catch(() => '')
    return all
  },
}

/** Says why an executor is not used, if there is one. */
export function keepHere({ execution, notes }: RunContext, because: string): void {
  if (execution?.executor) notes.add(`This was checked without the executor, because ${because}.`)
}

function portable(value: unknown, context: RunContext): Plan | undefined {
  try {
    return planOf(value)
  } catch (error) {
    if (!(error instanceof StaysHere)) throw error
    const { executor, insists } = context.execution ?? {}
    if (executor && insists) throw new UsageError(`The executor ${error.message}, or leave executor out.`)
    keepHere(context, `that ${error.message.replace(/\. [A-Z].*/, '')}`)
    return undefined
  }
}

async function inParts<Result>(job: Job<Result>, context: RunContext): Promise<boolean> {
  const plan = portable(job.recipe, context)
  if (!plan?.source) return false
  if (context.rowHooks?.length) {
    keepHere(context, 'a baseline is keyed by the rows')
    return false
  }
  // Whatever goes wrong here, the reading in order says best.
  const joining = await prepare(plan, job.leastBytes ?? LEAST_BYTES, context).catch(() => undefined)
  if (!joining) return false
  const { member, team } = joining
  try {
    await mergeOutcomes(job, member, team, join(member, team, context), context)
    return true
  } catch (error) {
    if (!(error instanceof NeedsWhole)) throw error
    if (error instanceof Mishap) context.notes.add(error.message)
    else keepHere(context, error.message)
    return false
  } finally {
    member.hasLeft = true
  }
}

async function prepare(
  plan: Plan,
  leastBytes: number,
  context: RunContext,
): Promise<{ member: Member; team: Team } | undefined> {
  const { execution = {}, redact, flagsMisfits, isRetry } = context
  const { executor } = execution
  const workers =
    execution.workers ??
    [...plan.tokenizers.values()].map((each) => partsOf(each).workers).find((each) => each !== undefined)
  const cacheFolder = executor || isRetry ? undefined : cacheFolderOf(execution.cache)
  if (!executor && workers === 0 && !cacheFolder) return undefined
  const listing = await listingOf(plan.source!, context)
  const isSmall = listing.bytes < Math.max(leastBytes, listing.files.length * LEAST_FILE_BYTES)
  if (isSmall && !executor && !execution.workers) return undefined

  const recipes = new Map<number, TokenizerRecipe>()
  for (const [number, tokenizer] of plan.tokenizers) recipes.set(number, await recipeOfTokenizer(tokenizer))
  for (const [number, tokenizer] of plan.tokenizers)
    if (plan.once.length > 0 || context.subject === tokenizer)
      startFindingOfClass(tokenizer, recipes.get(number)!, cacheFolder)
  const key = cacheFolder && (await keyOfPlan(plan, recipes, { redact, flagsMisfits }))
  const team = { source: plan.source!, listing, members: [], executor, workers, cacheFolder, flagsMisfits }
  return { member: { plan, recipes, redact, key }, team }
}

/** Those of a run that have not started, each with the feed of its outcomes. */
const forming = new WeakMap<object, Map<Team, SharedFeed<Outcome>>>()

/** Joins a team like this one, or else founds it. */
async function* join(member: Member, own: Team, context: RunContext): AsyncIterable<Outcome> {
  const { run = {}, readShared } = context
  const teams = forming.get(run) ?? new Map<Team, SharedFeed<Outcome>>()
  forming.set(run, teams)
  const same = ['source', 'executor', 'workers', 'cacheFolder', 'flagsMisfits'] as const
  const team = [...teams.keys()].find((other) => same.every((name) => other[name] === own[name])) ?? own
  if (team === own)
    teams.set(
      team,
      feedOfOutcomes(team, () => teams.delete(team)),
    )
  team.members.push(member)
  const feed = teams.get(team)!
  for await (const [entry] of readShared ? readShared(feed, context) : feed.read(context)) yield entry!.value
}

function feedOfOutcomes(team: Team, onStart: () => void): SharedFeed<Outcome> {
  const { files, bytes } = team.listing
  let before = 0
  const starts = files.map(({ size }) => (before += size) - size)
  return {
    isDerived: false,
    worksForReaders: true,
    async *read(context) {
      onStart()
      context.progress.share = 0
      for await (const outcome of team.executor ? remoteOutcomes(team, context) : localOutcomes(team, context)) {
        const {
          index,
          file: { size, slice },
        } = outcome
        const inFile = slice?.to === undefined ? size : slice.lines ? slice.to : 0
        context.progress.share = bytes && (starts[index]! + inFile) / bytes
        yield [{ value: outcome, location: {} }]
      }
    },
  }
}

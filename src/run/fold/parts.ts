import { addUp, type AnyCheck, type Call, type Fold, type Viewer } from '../../checks/check.js'
import type { RunContext } from '../../core/context.js'
import type { Job } from '../../core/executor.js'
import { keyOfFault, type FaultCounts } from '../../core/faults.js'
import { indexInSource } from '../../core/location.js'
import { NeedsWhole } from '../../core/part.js'
import type { GroupOptions, PartialGroups } from '../../data/groups.js'
import { Clashes, type FoundClash } from './clashes.js'
import { Folding } from './folding.js'
import { eachKey, KeyRecorder, type PartKeys } from './keys.js'
import { listShownRows, mostRowsOf, type ShownRows } from './shown-rows.js'

/** A check's call, without what only judges its findings. */
export interface FoldCall extends Pick<Call<GroupOptions>, 'subject' | 'options'> {
  check: AnyCheck
  args: unknown[]
  showsRows: boolean
}

/** What one part of a source gives. */
export interface FoldedPart<State> extends Partial<ShownRows> {
  state: State
  checked: number
  faulty: number
  faults: FaultCounts
  groups: PartialGroups
  keys: PartKeys
}

/** Some rows of one part, which are to be read again. */
interface Revisit {
  again: (rows: ReadonlySet<number>) => RunContext
  rows: Set<number>
  /** By row and call. */
  clashes: Map<string, FoundClash>
}

const GLANCE_SECONDS_PER_MB = 0.005

/** The work on one part, wherever that is done. */
export async function foldPart(call: FoldCall, outer: RunContext): Promise<FoldedPart<unknown>> {
  const { check, subject, args, options, showsRows } = call
  const { groupBy, eachGroup } = options
  const context = { ...outer, groupBy, eachGroup, views: showsRows ? [] : undefined }
  const fold = (await check.plan({ name: check.name, subject, options, context }, ...args)) as Fold<unknown, unknown>
  const [keys, shown] = [new KeyRecorder(), showsRows ? listShownRows(await fold.viewer!()) : undefined]
  const { state, read } = await new Folding(fold, context, { compare: keys.add, viewer: shown }).readFeed()
  const { checked, faulty, faults, groups } = read
  const [firsts, kinds] = [shown?.firsts, shown?.kinds]
  return {
    state,
    checked,
    faulty,
    faults: faults.counts(),
    groups: groups.partial(),
    keys: keys.finish(),
    firsts,
    kinds,
  }
}

/** Undefined if the source has to be folded in order after all. The fold and its viewer may then have seen a part of it. */
export async function foldInParts<Item, State>(
  call: FoldCall,
  fold: Fold<Item, State>,
  context: RunContext,
  viewer: Viewer | undefined,
): Promise<Folding<Item, State> | undefined> {
  const ignoring = { compare: () => undefined }
  const [whole, clashes] = [new Folding(fold, context, { ...ignoring, viewer }), new Clashes(fold, undefined)]
  const [revisits, kinds, taken]: [Revisit[], Map<number, number>, Map<string, number>] = [[], new Map(), new Map()]
  const isAmongFirst = (name: string): boolean =>
    taken.set(name, (taken.get(name) ?? 0) + 1).get(name)! <= mostRowsOf(name)
  const { read } = whole

  const job: Job<FoldedPart<State>> = {
    recipe: { step: 'foldPart', args: [call], secondsPerMb: fold.secondsPerMb ?? GLANCE_SECONDS_PER_MB },
    here: (own) => new Folding(fold, own, ignoring).readFeed(),
    merge(part, { file, again }) {
      whole.state = fold.merge!(whole.state, part.state)
      context.progress.done = read.checked += part.checked
      read.faulty += part.faulty
      read.faults.merge(part.faults)
      read.groups.merge(part.groups)
      const revisit: Revisit = { again, rows: new Set(), clashes: new Map() }
      addUp(kinds, part.kinds)
      for (const [name, rows] of part.firsts ?? [])
        for (const row of rows) if (isAmongFirst(name)) revisit.rows.add(row)
      eachKey(part.keys, file, (compared) => {
        const found = clashes.add(compared)
        if (!found) return
        const row = indexInSource(compared.location)!
        if (found.isCase || (viewer && isAmongFirst(keyOfFault(found.fault)))) revisit.rows.add(row)
        if (revisit.rows.has(row)) revisit.clashes.set(`${row} ${compared.nth}`, found)
      })
      if (revisit.rows.size > 0) revisits.push(revisit)
    },
    async finish() {
      if (read.checked === 0) throw new NeedsWhole('no row was found')
      await revisitAll()
    },
  }
  Object.assign(context.progress, { done: 0, unit: fold.unit ?? 'row', share: undefined })
  if (!(await context.spread!.inParts(job, context))) return undefined
  viewer?.recount?.(kinds)
  clashes.report(read)
  return whole

  /** The rows that are shown, and those whose clash is a case, have words that no part has kept. */
  async function revisitAll(): Promise<void> {
    let revisit: Revisit
    const replay = new Folding(fold, context, {
      viewer,
      stands: whole.stands,
      compare({ location, nth, describe }) {
        const found = revisit.clashes.get(`${indexInSource(location)} ${nth}`)
        if (found?.isCase) clashes.describe(found, location, describe(found.earlier))
        return found && { ...found, place: location, describe: () => describe(found.earlier) }
      },
    })
    for (revisit of revisits) await replay.readFeed(revisit.again(revisit.rows))
  }
}

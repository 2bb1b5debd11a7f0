import { createContext, type RunContext } from '../../core/context.js'
import type { Job } from '../../core/executor.js'
import { Faults } from '../../core/faults.js'
import { figure, plural } from '../../core/numbers.js'
import { NeedsWhole } from '../../core/part.js'
import { SourceLedger } from '../../io/ledger.js'
import { createPart } from '../../io/part.js'
import type { DataFile } from '../../io/paths.js'
import { partsOf } from '../../tokenizers/tokenizer.js'
import { unpack } from './pack.js'
import type { Member, Outcome, Team } from './team.js'
import type { Done } from './work.js'

/** The user has to know why, even where no executor was asked for. */
export class Mishap extends NeedsWhole {}

/** Hands a job its results in order, and judges the source as a whole. It may throw `NeedsWhole`. */
export async function mergeOutcomes<Result>(
  job: Job<Result>,
  member: Member,
  { source, listing }: Team,
  outcomes: AsyncIterable<Outcome>,
  context: RunContext,
): Promise<void> {
  const { files } = listing
  const [faults, notes, fromCache] = [new Faults(), new Set<string>(), new Set<number>()]
  const ledger = new SourceLedger(source, files.length === 1, faults)
  const reading = (some: DataFile[], only?: ReadonlySet<number>): RunContext => ({
    ...context,
    ...createContext(context.signal),
    readShared: undefined,
    part: createPart(some, files.length === 1, only),
  })

  let failed: Outcome | undefined
  for await (const outcome of outcomes) {
    const { index, file, facts, results, distrusted, isFromCache } = outcome
    const result = results.get(member)
    if (!result) continue
    if (distrusted && member.plan.tokenizers.has(distrusted[0])) {
      partsOf(member.plan.tokenizers.get(distrusted[0])!).engine.fast!.distrusted ??= distrusted[1]
      throw new Mishap(distrusted[1])
    }
    ledger.agree(facts)
    if ('needsWhole' in result) throw new NeedsWhole(result.needsWhole)
    if ('threw' in result) {
      failed = outcome
      break
    }
    ledger.add(file, facts)
    const done = unpack(result) as Done
    faults.merge(done.faults)
    for (const note of done.notes) notes.add(note)
    if (isFromCache) fromCache.add(index)
    job.merge(done.value as Result, { file: file.name, again: (rows) => reading([file], rows) })
  }
  if (failed) {
    // The error is best had from this thread. It may name later rows too, as that of a broken line does.
    const { file, index } = failed
    member.hasLeft = true
    await job.here(
      reading([{ ...file, slice: file.slice && { ...file.slice, to: undefined } }, ...files.slice(index + 1)]),
    )
    throw new Mishap(`${file.name} could not be checked by itself, so all was read in one thread.`)
  }
  ledger.finish()
  await job.finish()

  listing.tell(context)
  context.faults.merge(faults.counts())
  for (const note of notes) context.notes.add(note)
  if (fromCache.size > 0) context.notes.add(noteOnCache(fromCache.size, files.length))
  for (const once of member.plan.once) once(context)
}

function noteOnCache(kept: number, all: number): string {
  if (all === 1) return 'The file has not changed, so its results are from the cache.'
  const which = kept === all ? `All ${plural(all, 'file')}` : `${figure(kept)} of ${plural(all, 'file')}`
  return `${which} had not changed, and had results in the cache.`
}

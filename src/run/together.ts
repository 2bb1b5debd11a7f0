import { clearInterval, setInterval } from 'node:timers'
import { createContext, type Progress, type RunContext, type SharedFeed } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import type { Feed } from '../core/feed.js'
import { withRecipe } from '../core/recipe.js'
import { SharedReading } from './reading.js'
import { Party, Turns } from './turns.js'

const TICK_MS = 50

/** A feed that checks which run together read once. `isDerived`: it is made from another such feed. */
export function shared<T>(feed: Feed<T>, { isDerived = false } = {}): Feed<T> {
  const source: SharedFeed<T> = { isDerived, read: (context) => feed.read(context) }
  return withRecipe<Feed<T>>(
    { step: 'shared', args: [feed, { isDerived }] },
    {
      ...feed,
      read: (context) => context.readShared?.(source, context) ?? feed.read(context),
      // Within one suite it counts as the same data, so that checks can share a pass over a user's function too.
      fingerprint: async () => (await feed.fingerprint()) ?? 'one suite',
    },
  )
}

/** A job took longer than its limit. */
export class TimedOut extends Error {
  constructor(
    readonly job: string,
    readonly progress: Progress,
    limitMs: number,
  ) {
    super(`Test timed out in ${limitMs}ms.`)
  }
}

/** Runs jobs in turns, and reads each shared feed once for all of them. */
export class Together {
  private readonly turns = new Turns()
  private readonly queued: (() => Promise<void>)[] = []
  private readonly readings = new Map<SharedFeed<unknown>, SharedReading>()
  private readonly limits = new Map<Party, () => void>()

  /** Every job, and every reading, has `base` in its context. */
  constructor(private readonly base: Partial<RunContext> = {}) {}

  /** `limitMs` is on the time that the job would have taken alone. 0 is none. A job may add others. */
  add<T>(name: string, limitMs: number, progress: Progress, work: (context: RunContext) => Promise<T>): Promise<T> {
    const party = new Party()
    const { signal } = party.stop
    const enforceLimit = (): void => {
      if (limitMs > 0 && this.turns.spentBy(party) > limitMs)
        this.turns.stop(party, new TimedOut(name, progress, limitMs))
    }
    this.limits.set(party, enforceLimit)
    const result = new Promise<T>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason))
      const workWithin = (context: RunContext): Promise<void> =>
        work({ ...context, progress })
          .finally(enforceLimit)
          .then(resolve, reject)
      this.queued.push(() => this.begin(party, workWithin))
    })
    // It may be awaited much later, or never.
    result.catch(() => {})
    return result
  }

  /** Ends when all jobs have. */
  async run(): Promise<void> {
    const timer = setInterval(() => this.limits.forEach((enforce) => enforce()), TICK_MS)
    for (;;) {
      await this.admit()
      const next = [...this.readings.values()].find(({ isDue }) => isDue)
      if (!next) return clearInterval(timer)
      await this.start(next)
    }
  }

  stop(reason: unknown): void {
    for (const party of this.limits.keys()) this.turns.stop(party, reason)
  }

  /** Begins what waits. A derived feed has to join its source before that is past its first chunk. */
  private async admit(): Promise<void> {
    for (;;) {
      while (this.queued.length > 0) await this.queued.shift()!()
      const derived = [...this.readings.values()].find(({ isDue, source }) => isDue && source.isDerived)
      if (!derived) return
      await this.start(derived)
    }
  }

  private start(reading: SharedReading): Promise<void> {
    return this.begin(reading.party, (context) => reading.run(context, () => this.admit()))
  }

  private async begin(party: Party, work: (context: RunContext) => Promise<void>): Promise<void> {
    const { signal } = party.stop
    if (signal.aborted) return
    const readShared = <T>(source: SharedFeed<T>, context: RunContext): Chunks<T> => {
      // Those whose parts had to be given up come late, and can still read together.
      const isRenewed = this.readings.get(source)?.hasEnded && [...party.sources].every((each) => each.sharedBy > 0)
      if (!this.readings.has(source) || isRenewed) this.readings.set(source, new SharedReading(source, this.turns))
      const reading = this.readings.get(source)!
      const canJoin = reading.isOpen && !party.sources.has(reading.party) && !context.timed
      return canJoin ? (reading.join(party, context) as Chunks<T>) : source.read(context)
    }
    const end = (): void => {
      this.limits.delete(party)
      party.pause()
    }
    await this.turns.give(
      party,
      () => void work({ ...createContext(signal), ...this.base, run: this, readShared }).finally(end),
    )
  }
}

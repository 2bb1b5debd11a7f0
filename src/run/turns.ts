import { performance } from 'node:perf_hooks'

/** A check, or the reading of a feed for several. */
export class Party {
  readonly stop = new AbortController()
  /** The time of its own turns. */
  ms = 0
  /** The readings that it has joined, whose time it would have spent alone too. */
  readonly sources = new Set<Party>()
  /** Of a reading that does the work of its readers too: how many divide its time among them. */
  sharedBy = 0
  /** Gives the turn back. */
  pause = (): void => {}
}

/** Lets one party work at a time, so that each can be charged with its own time and no other's. */
export class Turns {
  private current: Party | undefined
  private since = 0

  /** Ends when the party pauses, which it does when it waits for data, is done, or is stopped. */
  async give(party: Party, resume: () => void): Promise<void> {
    const before = this.switchTo(party)
    await new Promise<void>((pause) => {
      party.pause = pause
      resume()
    })
    this.switchTo(before)
  }

  /** It may be stuck and never notice, so its turn is taken from it. */
  stop(party: Party, reason: unknown): void {
    party.stop.abort(reason)
    if (party === this.current) party.pause()
  }

  spentBy(party: Party): number {
    const own = party.ms + (party === this.current ? performance.now() - this.since : 0)
    return [...party.sources].reduce((sum, source) => sum + this.spentBy(source) / (source.sharedBy || 1), own)
  }

  private switchTo(next: Party | undefined): Party | undefined {
    const [before, now] = [this.current, performance.now()]
    if (before) before.ms += now - this.since
    ;[this.current, this.since] = [next, now]
    return before
  }
}

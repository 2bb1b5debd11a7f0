import type { Changes, DiskView } from './changes.js'
import type { Inputs } from './inputs.js'

const SHORTEST_QUIET_MS = 500
const LONGEST_QUIET_MS = 5000

/** A test file, and the changes to its inputs that it has yet to be run for. */
export class WatchedTest {
  /** Whether the changes that it has yet to be run for were there when a run ended. */
  isOvertaken = false
  /** How many times in a row it has been rerun for such changes. */
  catchUps = 0
  private inputs: Inputs = { files: {}, listings: [], outputs: [] }
  private dismissed: Changes = new Map()
  private lastSeen = ''
  private firstChangeAt = -Infinity
  private lastChangeAt = -Infinity

  constructor(readonly file: string) {}

  hasRead(inputs: Inputs): void {
    this.inputs = inputs
    this.dismissed = new Map()
  }

  async changes(disk: DiskView): Promise<Changes> {
    const all = await disk.changesTo(this.inputs)
    return new Map([...all].filter(([path, stamp]) => this.dismissed.get(path) !== stamp))
  }

  /** These paths count again only when they change again. */
  dismiss(changes: Iterable<[path: string, stamp: string]>): void {
    for (const [path, stamp] of changes) this.dismissed.set(path, stamp)
  }

  /** Whether the writing seems to be over. The longer it has gone on, the longer a pause has to be. */
  hasSettled(changes: Changes, now: number): boolean {
    const seen = JSON.stringify([...changes])
    const isNew = seen !== this.lastSeen
    this.lastSeen = seen
    if (changes.size === 0) return false
    if (isNew) {
      if (now - this.lastChangeAt > LONGEST_QUIET_MS) this.firstChangeAt = now
      this.lastChangeAt = now
    }
    const quiet = Math.max(SHORTEST_QUIET_MS, (this.lastChangeAt - this.firstChangeAt) / 2)
    return now - this.lastChangeAt >= Math.min(quiet, LONGEST_QUIET_MS)
  }
}

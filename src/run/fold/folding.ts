import type { Flagged, Fold, Marks, Read, Viewer } from '../../checks/check.js'
import { withColumns, type RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { Faults, type RowFault } from '../../core/faults.js'
import { readForCheck } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { hideFragments } from '../../core/private/hide.js'
import type { Describe } from '../../core/tally.js'
import { Groups } from '../../data/groups.js'

/** One call of `compare`. */
export interface Compared {
  key: ArrayLike<number>
  location: Location
  group: string | undefined
  /** How many calls its row has made before. */
  nth: number
  /** Whether its row has another fault. */
  isFlagged: boolean
  describe: (earlier: Location) => ReturnType<Describe>
}

/** Who takes what a fold says, besides its flags. */
export interface Listeners {
  /** Returns the fault, if it finds one now. */
  compare(compared: Compared): Omit<Flagged, 'stands'> | undefined
  viewer?: Pick<Viewer, 'see'>
  /** Whether a fault is still there in the end, where this folding is not the one that is reported. */
  stands?: Flagged['stands']
}

/** One fold over some items, with all that is the same for every check: counts, cases and groups. */
export class Folding<Item, State> {
  readonly read: Read
  /** What has been said since the viewer last looked. */
  readonly unseen: Flagged[] = []
  state: State
  readonly stands: Flagged['stands']

  constructor(
    private readonly fold: Fold<Item, State>,
    private readonly context: RunContext,
    private readonly listeners: Listeners,
  ) {
    const faults = new Faults(fold.faults)
    const stands = (this.stands = listeners.stands ?? ((fault) => faults.tallyOf(fault).count > 0))
    this.state = fold.start()
    this.read = {
      checked: 0,
      faulty: 0,
      faults,
      groups: new Groups(context),
      pointAt: (fault, place, wrong, side) => {
        if (listeners.viewer) this.unseen.push({ fault, place, wrong, side, stands })
      },
    }
  }

  /** Adds all that the context gives of the feed. */
  async readFeed(context = this.context): Promise<this> {
    const { fold, read, unseen, stands, state } = this
    const { viewer } = this.listeners
    const flagged: RowFault[] = []
    let entry: Entry<Item>
    let comparisons = 0
    const marks: Marks = {
      group: undefined,
      count: (figure, amount) => read.groups.count(marks.group, figure, amount),
      offer(code, describe, rank, place = entry.location) {
        if (!context.eachGroup || marks.group === undefined) return
        // A message of a conversation may be stored in a row of its own.
        read.groups.members.add(marks.group, place)
        read.groups.members.offer(marks.group, code, place, describe && discreetly(describe, entry), rank)
      },
      pointAt: read.pointAt,
      flag(fault, describe, given) {
        const [isNew, place] = [!flagged.includes(fault), given ?? entry.location]
        if (flagged.every(({ code }) => code !== fault.code)) marks.count(fault.code, 1)
        if (isNew) flagged.push(fault)
        if (isNew || given !== undefined) marks.offer(fault.code, describe, undefined, place)
        const isCase =
          (isNew || given !== undefined) && read.faults.add(fault, place, describe && discreetly(describe, entry))
        if (viewer) unseen.push({ fault, place, describe, isCase, stands })
      },
      compare: (key, describe, location = entry.location) => {
        const own = entry
        const found = this.listeners.compare({
          key,
          location,
          group: marks.group,
          nth: comparisons++,
          isFlagged: flagged.length > 0,
          describe: (earlier) => discreetly(() => describe(earlier), own)(),
        })
        if (found && viewer) unseen.push({ ...found, stands })
        return found !== undefined
      },
    }
    for await (const chunk of readForCheck(fold.feed, fold.unit ?? 'row', withColumns(context, fold.columns))) {
      for (entry of chunk) {
        marks.group = read.groups.add(entry)
        comparisons = 0
        const pending = fold.add(state, entry, marks)
        if (pending) await pending
        read.checked++
        viewer?.see(entry, unseen.splice(0))
        if (flagged.length === 0) continue
        read.faulty++
        flagged.length = 0
      }
    }
    await fold.flush?.(state)
    return this
  }
}

/** However a check cuts or splits what it shows of a row, no piece of a secret is left in it. */
function discreetly(describe: Describe, { value, row, madeOf = [] }: Entry<unknown>): Describe {
  return () => {
    const said = describe()
    const sources = [value, row, madeOf.flat().map((each) => [each.value, each.row])]
    return said.evidence ? { ...said, evidence: hideFragments(said.evidence, sources) } : said
  }
}

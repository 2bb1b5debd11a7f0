import type { RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { Faults, type RowFault } from '../core/faults.js'
import type { Feed } from '../core/feed.js'
import type { Location, Place } from '../core/location.js'
import type { Rule, Rules } from '../core/options.js'
import type { CommonOptions } from '../core/policy.js'
import type { Recipe } from '../core/recipe.js'
import type { CheckReport, Summary } from '../core/report.js'
import type { Describe } from '../core/tally.js'
import { hasMethod, isRecord } from '../core/values.js'
import { Groups } from '../data/groups.js'

export interface Call<Options> {
  name: string
  subject: unknown
  options: Options & CommonOptions
  context: RunContext
}

/** A check, as a matcher, a preset or the command line calls it. */
export interface Check<Args extends unknown[] = [], Options extends object = object> {
  /** That of its matcher. */
  name: string
  /** How the subject is called in the first line of a message. */
  subject: string | ((subject: unknown, report: CheckReport) => string)
  /** The arguments before the options, in order. */
  parameters?: Record<string, Rule>
  options: Rules<Options>
  /** Of a check that a function makes, for its folds to run elsewhere. `run/parts/steps.ts` lists the others. */
  recipe?: Recipe
  /** Whether the report is printed when the test passes, unless the user says otherwise. */
  prints?: (report: CheckReport) => boolean
  /** A fold for the runner to carry out. A comparison or a timing, which is none, gives its summary. */
  plan(call: Call<Options>, ...args: Args): Plan | Promise<Plan>
}

export type AnyCheck = Check<unknown[]>

export type Plan = Fold<unknown, unknown> | Summary

/** Names every token or turn of a row that has a fault, for the report's page. It counts nothing, and `wrong` may be slow. */
export type PointAt = (fault: RowFault, place: Place, wrong: () => number[], side?: string) => void

/** What a check says about one item. */
export interface Marks {
  /** Without a place the fault is the item's, and counts once however often it is flagged. */
  flag: (fault: RowFault, describe?: Describe, place?: Place) => void
  pointAt: PointAt
  /**
   * Hands the fold's `compare` what it needs of this row, as 32-bit numbers. Call it after any `flag`, and give a place only for a row of a batch. It returns true if
   * that found a fault, which is known at once only in a fold without `merge`.
   */
  compare: (key: readonly number[], describe: (earlier: Location) => ReturnType<Describe>, place?: Location) => boolean
  /** With `groupBy`, the item's group. */
  group: string | undefined
  /** Adds to a figure of that group. */
  count: (figure: string, amount: number) => void
  /** With `eachGroup`: offers the item as a case of that group, for a finding that is made at the end. The highest ranks stay. */
  offer: (code: string, describe?: Describe, rank?: number, place?: Place) => void
}

/** What the runner knows when all is read. */
export interface Read {
  checked: number
  /** How many of them were flagged. */
  faulty: number
  faults: Faults
  groups: Groups
  /** For a fault that shows only now. */
  pointAt: PointAt
}

/** By default the findings are those of the flags, and what was read is counted in the fold's `noun`. */
export type Conclusion = Pick<Summary, 'expected' | 'measured' | 'metrics'> & Partial<Summary>

/** A check says what it sees in each item, and the runner owns the rest. */
export interface Fold<Item, State> {
  feed: Feed<Item>
  /** What an item is called in the result, and in progress. Default: `row`. */
  noun?: string
  unit?: string
  /** The columns that it needs, where that is not all. */
  columns?: readonly string[]
  /** Where the order of their findings matters. */
  faults?: readonly RowFault[]
  /** Called only if the HTML report shows rows. */
  viewer?: () => Viewer | Promise<Viewer>
  start(): State
  add(state: State, entry: Entry<Item>, marks: Marks): void | Promise<void>
  /** For a fault that a row has only because of an earlier one. It gets every key in order, on the test's own thread. */
  compare?: (key: ArrayLike<number>, location: Location) => Clash | undefined
  /** Moves into the state what `add` has left elsewhere. */
  flush?(state: State): void | Promise<void>
  /**
   * With this, each part of the source is folded from a state of its own, perhaps on another thread or in an earlier run.
   * `later` then has only data: no methods, but for those of a `Tally`. Without it, all items are folded in order.
   */
  merge?(earlier: State, later: State): State
  /** About how long `add` takes, where that is more than a glance at each text. */
  secondsPerMb?: number
  finish(state: State, read: Read): Conclusion | Promise<Conclusion>
  /** Lets go of what it has opened, however the reading ends. */
  close?(): Promise<unknown>
}

export interface Clash {
  fault: RowFault
  earlier: Location
}

/** One call of `flag`, or of `pointAt`. */
export interface Flagged {
  fault: RowFault
  place: Place
  /** Whether it became a case of its finding. */
  isCase?: boolean
  describe?: Describe
  wrong?: () => number[]
  side?: string
  /** Once the check has finished: whether it has not withdrawn the fault. */
  stands: (fault: RowFault) => boolean
}

/** Keeps the rows that the report will show, as they pass. */
export interface Viewer {
  /** What a check says when all is read comes without an entry. */
  see(entry: Entry<unknown> | undefined, flags: Flagged[]): void
  /** Of a source in parts it sees only the faulty rows, and the first few of each kind. */
  kindOf?(entry: Entry<unknown>): number
  /** It is then told how many of each kind there are. */
  recount?(kinds: ReadonlyMap<number, number>): void
  /** Rows are marked by these findings, so they must be the ones that are reported. */
  finish(summary: Summary): void | Promise<void>
}

/** Gives the functions of a fold their types. */
export function createFold<Item, State>(fold: Fold<Item, State>): Plan {
  return fold
}

/** The `merge` of a state of counts: numbers add up, sets and maps join, and of anything else the first that is not empty stays. */
export function addUp<T>(earlier: T, later: T): T {
  if (earlier === undefined || later === undefined) return earlier ?? later
  if (typeof earlier === 'number') return (earlier + (later as number)) as T
  if (typeof earlier === 'boolean') return earlier || later
  if (Array.isArray(earlier)) return earlier.length > 0 ? earlier : later
  if (earlier instanceof Set) for (const item of later as Set<unknown>) earlier.add(item)
  else if (earlier instanceof Map)
    for (const [key, value] of later as Map<unknown, unknown>) earlier.set(key, addUp(earlier.get(key), value))
  else if (hasMethod(earlier, 'merge')) (earlier as { merge(later: T): unknown }).merge(later)
  else if (isRecord(earlier)) for (const key in later) earlier[key] = addUp(earlier[key], later[key] as never)
  return earlier
}

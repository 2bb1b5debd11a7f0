import { performance } from 'node:perf_hooks'
import { setImmediate } from 'node:timers/promises'
import type { Chunks, Entry } from './entry.js'
import { escapeLine } from './escape.js'
import type { ExecutorOptions, Spread } from './executor.js'
import { Faults } from './faults.js'
import type { Location } from './location.js'
import type { Part } from './part.js'
import type { View } from './views.js'

/** How far a check has come. Readers write to it, and whoever shows progress looks at it now and then. */
export interface Progress {
  done: number
  /** What `done` counts, in the singular. */
  unit: string
  /** From 0 to 1. Undefined while the end is unknown, as for a loader that may have none. */
  share?: number
  /** Which part of a check with several parts is running. */
  stage?: string
  /** How to get done in time, where that is not to read less. */
  doLess?: string
}

export interface HubRevision {
  commit: string | undefined
  /** Whether the address itself names that commit. */
  pinned: boolean
}

export interface SharedFeed<T> {
  read(context: RunContext): Chunks<T>
  isDerived: boolean
  /** It does its readers' work too, so each is charged with a share of its time. */
  worksForReaders?: boolean
}

export interface SnapshotTarget {
  path: string
  /** As Vitest has it: write what is missing (`new`), nothing (`none`, in CI), or everything (`all`, with `-u`). */
  mode: 'new' | 'none' | 'all'
}

/** Gets the whole rows of each source as they are stored, and returns those that are read on. */
export interface RowHook {
  see(chunk: Entry<unknown>[], source: object): Entry<unknown>[]
}

/** By code: the rows that have it only because of an earlier row, each with that row. */
export class Twins extends Map<string, [later: Location, earlier: Location][]> {
  add(code: string, later: Location, earlier: Location): void {
    if (!this.has(code)) this.set(code, [])
    this.get(code)!.push([later, earlier])
  }
}

/** What one run of a check hands down to everything that it reads. */
export interface RunContext {
  readonly signal?: AbortSignal
  readonly progress: Progress
  /** What the reader of the result should know about the reading, such as data that was left out. */
  readonly notes: Set<string>
  /** Rows that a reader or a format skipped or could not follow. They become findings of whichever check is reading. */
  readonly faults: Faults
  /** What a source leaves for `finishReading`, such as what it could not verify because it was not read to its end. */
  readonly afterReading: Set<(context: RunContext) => Promise<void>>
  /** Of each file only this share, from its start, is to be read. */
  readonly portion?: number
  /** Called by `take` and `sample` if they leave items out. */
  readonly onPart?: () => void
  /** The Hub sources that were read. */
  readonly hubSources: Map<string, HubRevision>
  /**
   * The reading is being timed, so no work may be done ahead of what is asked for. If it is a `loader` that is timed,
   * and not the `input` of one, a source that is already in memory must refuse.
   */
  readonly timed?: 'loader' | 'input'
  /** For a loader that can time itself: the folded names of the ids and the padding mask, and how many batches are wanted. */
  readonly counted?: { ids: string[]; mask: string[]; most: number }
  /** The columns that are needed of each row, so that a columnar file can leave the others unread. Undefined for all. */
  readonly columns?: readonly string[]
  /** A columnar file may give a list of integers as a typed array, which is many times faster. */
  readonly typedLists?: boolean
  /** The column that the check groups by. It is needed of the rows behind documents too. */
  readonly groupBy?: string
  /** Its limits hold for each of those groups too. */
  readonly eachGroup?: boolean
  /** In its place, in a reading for several checks: those of all of them. */
  readonly allGroupBy?: readonly string[]
  /** Names of fields are to be left out too, because they may be data: keys of a map, or a first row taken for a header. */
  readonly redact?: boolean
  /** Where a check puts its views. Undefined unless an HTML report is being written, so that they cost nothing then. */
  readonly views?: View[]
  /** Where checks run together: reads a feed in step with the others that want it. */
  readonly readShared?: <T>(feed: SharedFeed<T>, context: RunContext) => Chunks<T>
  /** A baseline keys the rows, and `--keep` leaves some out. */
  readonly rowHooks?: readonly RowHook[]
  /** A row of another shape is a fault, and does not end the reading. `check` has no test file in which to filter it. */
  readonly flagsMisfits?: boolean
  /** Only with a baseline. */
  readonly twins?: Twins
  /** Where checks run together: the same object for all of them. */
  readonly run?: object
  /** The same object for all checks of a preset, also those that run apart. */
  readonly suite?: object
  /** Without it, everything is read here and in order. */
  readonly spread?: Spread
  /** `insists`: the check's own options name the executor, so it throws where a preset's would be left out. */
  readonly execution?: ExecutorOptions & { insists?: boolean }
  /** Of the check that is running. */
  readonly subject?: unknown
  /** Only this of the source is to be read. */
  readonly part?: Part
  /** A test is being run again, so nothing that was measured before may be reused. */
  readonly isRetry?: boolean
  /** Inside a test: where a snapshot lies, and whether Vitest would write it now. */
  readonly snapshotAt?: (file: string | URL) => SnapshotTarget
}

export function createContext(signal?: AbortSignal): RunContext {
  return {
    signal,
    progress: { done: 0, unit: 'row' },
    notes: new Set(),
    faults: new Faults(),
    afterReading: new Set(),
    hubSources: new Map(),
  }
}

/** For a reading that needs only these columns, and that of `groupBy`. Undefined is all. */
export function withColumns(context: RunContext, columns: readonly string[] | undefined): RunContext {
  return { ...context, columns: columns && [...columns, ...groupColumns(context)] }
}

export function groupColumns({ groupBy, allGroupBy }: RunContext): readonly string[] {
  return allGroupBy ?? (groupBy === undefined ? [] : [groupBy])
}

/** `source` tells rows in memory from those of another source. */
export function throughHooks(
  { rowHooks = [], timed }: RunContext,
  chunk: Entry<unknown>[],
  source: object,
): Entry<unknown>[] {
  return timed ? chunk : rowHooks.reduce((rows, hook) => hook.see(rows, source), chunk)
}

/** Call when all reading is done, and before any verdict. */
export async function finishReading({ afterReading, signal, progress }: RunContext): Promise<void> {
  for (const verify of afterReading) await verify({ ...createContext(signal), progress })
  afterReading.clear()
}

/** Outside a check there is no report to put the faults of a reading in. */
export async function finishWithoutVerdict(context: RunContext): Promise<void> {
  await finishReading(context)
  for (const line of context.faults.lines()) console.warn(escapeLine(line))
}

const TURN_MS = 20
let lastTurn = 0

/**
 * Call between pieces of work. Now and then it lets timers run, without which a test's timeout could never fire,
 * and it throws once the signal is aborted.
 */
export async function letTimersRun(signal: AbortSignal | undefined): Promise<void> {
  if (performance.now() - lastTurn > TURN_MS) {
    await setImmediate()
    lastTurn = performance.now()
  }
  signal?.throwIfAborted()
}

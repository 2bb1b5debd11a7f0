import { dirname, resolve } from 'node:path'
import { performance } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Reporter, TestModule, Vitest } from 'vitest/node'
import { listenToFiles } from '../../core/dependencies.js'
import { escapeInvisible } from '../../core/escape.js'
import { listSome } from '../../core/quote.js'
import { displayPath } from '../../io/paths.js'
import { DiskView, type Changes } from './changes.js'
import { stateOf, type Inputs } from './inputs.js'
import { WatchedTest } from './watched-test.js'

const POLL_MS = 250
/** With very many files, the pause grows to so many times as long as a look at them takes. */
const REST_FACTOR = 10
/** A change during a run may be the user's, so it gets a rerun. One that comes with every run is the tests' own. */
const MOST_CATCH_UPS = 2

/**
 * Reruns the test files whose inputs have changed. It polls, because outside its root Vite's watcher misses a folder
 * that appears or is swapped, a link that is pointed elsewhere, and whatever changes before it is told of the path.
 */
export class InputWatcher implements Reporter {
  /** By the id of the module, which tells projects apart. */
  readonly llmDataWatched = new Map<string, WatchedTest>()
  /** What this process writes, and not a worker. */
  private readonly reports = new Set<string>()
  private runStartedAt = 0
  /** Changes when a run starts or ends, and so outdates a look at the disk that is under way. */
  private turn = 0
  private isRunning = false
  private due: string[] | undefined

  constructor(private readonly vitest: Vitest) {
    listenToFiles({ read() {}, listed() {}, wrote: (path) => void this.reports.add(resolve(path)) })
    // By this way in, a rerun obeys Vitest's filters, and joins one that an edit of code has asked for.
    const { config } = vitest
    config.watchTriggerPatterns = [...(config.watchTriggerPatterns ?? []), { pattern: /^/, testsToRun: () => this.due }]
    const closing = new AbortController()
    vitest.onClose(() => closing.abort())
    void this.poll(closing.signal)
  }

  onTestRunStart(): void {
    this.runStartedAt = Date.now()
    this.isRunning = true
    this.turn++
  }

  async onTestRunEnd(modules: readonly TestModule[]): Promise<void> {
    const all: Inputs[] = []
    for (const module of modules) {
      const inputs = module.meta().llmDataInputs
      if (!inputs) {
        // A file that a cancelled run never came to still depends on what it read before.
        if (module.state() === 'passed' || module.state() === 'failed') this.llmDataWatched.delete(module.id)
        continue
      }
      const test = this.llmDataWatched.get(module.id) ?? new WatchedTest(module.moduleId)
      this.llmDataWatched.set(module.id, test)
      test.hasRead(inputs)
      all.push(inputs)
    }
    await this.dismissOwnChanges(new Set(all.flatMap((inputs) => ownPaths(inputs, this.runStartedAt))))
    this.isRunning = false
    this.turn++
  }

  onTestRemoved(file?: string): void {
    for (const [id, test] of this.llmDataWatched) if (test.file === file) this.llmDataWatched.delete(id)
  }

  private async dismissOwnChanges(own: Set<string>): Promise<void> {
    const found = await this.look()
    for (const [test, changes] of found) {
      test.dismiss([...changes].filter(([path]) => isWithin(path, own)))
      const others = [...changes.keys()].filter((path) => !isWithin(path, own))
      test.isOvertaken = others.length > 0
      if (!test.isOvertaken || test.catchUps < MOST_CATCH_UPS) continue
      test.dismiss(changes)
      const warning = `${listSome(others.map(displayPath), 3)} changed during this run, as during those before it. In case the tests do that, ${displayPath(test.file)} is not rerun. Press a to rerun it.`
      this.vitest.logger.warn(escapeInvisible(`[vitest-llm-data] ${warning}`))
    }
    // Not one by one: two test files may each write what the other reads.
    if (!found.some(([test]) => test.isOvertaken)) for (const [test] of found) test.catchUps = 0
  }

  private async look(): Promise<[WatchedTest, Changes][]> {
    const disk = new DiskView()
    const found: [WatchedTest, Changes][] = []
    for (const test of this.llmDataWatched.values()) {
      const changes = await test.changes(disk)
      for (const path of this.reports) changes.delete(path)
      found.push([test, changes])
    }
    return found
  }

  private async poll(closed: AbortSignal): Promise<void> {
    for (let took = 0; !closed.aborted;) {
      await sleep(Math.max(POLL_MS, took * REST_FACTOR), undefined, { ref: false })
      if (this.isRunning) continue
      const [turn, start] = [this.turn, performance.now()]
      const found = await this.look()
      took = performance.now() - start
      if (turn !== this.turn || closed.aborted) continue
      for (const [test, changes] of found) if (test.hasSettled(changes, start)) this.rerun(test, changes)
    }
  }

  private rerun(test: WatchedTest, changes: Changes): void {
    test.catchUps = test.isOvertaken ? test.catchUps + 1 : 0
    test.dismiss(changes)
    this.due = [test.file]
    this.vitest.watcher.onFileChange([...changes.keys()][0]!)
    this.due = undefined
  }
}

/** What a run wrote through us, and what it made, read and removed again, as a test does with a temporary file. */
function ownPaths({ files, outputs }: Inputs, runStartedAt: number): string[] {
  const made = Object.keys(files).filter((path) => (files[path]!.touchedAt ?? 0) >= runStartedAt)
  return [...outputs, ...made.filter((path) => stateOf(path).touchedAt === undefined)]
}

function isWithin(path: string, paths: Set<string>): boolean {
  return paths.has(path) || (dirname(path) !== path && isWithin(dirname(path), paths))
}

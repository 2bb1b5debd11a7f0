import { rmSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { SerializedError } from 'vitest'
import type { Reporter, TestModule, TestRunEndReason, TestSpecification, Vitest } from 'vitest/node'
import { messageOf } from '../core/errors.js'
import { escapeInvisible } from '../core/escape.js'
import { figure } from '../core/numbers.js'
import { writeAtomically } from '../core/write.js'
import { displayPath } from '../io/paths.js'
import { FAULTS_FILE, formatFaults } from '../report/faults.js'
import type { RunReport } from '../report/run.js'
import { Github } from './github.js'
import { checksWithNews, recordRun, recordStart } from './record.js'

const [PAGE_FILE, JSON_FILE] = ['index.html', 'report.json']

export interface Wishes {
  /** Absolute. */
  folder: string | undefined
  redact: boolean
  github: boolean
}

/** Writes the reports of a run. There is one for a run, however many of its projects have the plugin. */
export class LlmDataReporter implements Reporter {
  readonly llmDataWishes: Wishes[] = []
  private readonly github: Github
  private hasFiles = false

  constructor(private readonly vitest: Vitest) {
    this.github = new Github(vitest)
  }

  private get wishes(): { folders: Set<string>; redact: boolean; github: boolean } {
    const wishes = this.llmDataWishes
    return {
      folders: new Set(wishes.flatMap(({ folder }) => folder ?? [])),
      redact: wishes.some(({ redact }) => redact),
      github: process.env.GITHUB_ACTIONS === 'true' && wishes.every(({ github }) => github),
    }
  }

  onInit(): void {
    if (this.wishes.github) this.github.holdBackVitest()
  }

  /** A run may end in ways that no code sees, so the last report goes before this run can be taken for it. */
  async onTestRunStart(specifications: readonly TestSpecification[]): Promise<void> {
    const { folders, redact } = this.wishes
    this.hasFiles = specifications.length > 0
    for (const folder of folders) {
      await attempt(`over the last report in ${displayPath(folder)}`, async () => {
        for (const name of [PAGE_FILE, JSON_FILE, FAULTS_FILE]) rmSync(join(folder, name), { force: true })
        await writeReport(recordStart(this.vitest, redact), folder)
      })
    }
  }

  async onTestRunEnd(
    modules: readonly TestModule[],
    unhandled: readonly SerializedError[],
    outcome: TestRunEndReason,
  ): Promise<void> {
    const { folders, redact, github } = this.wishes
    sayWhatWasRead(modules)
    if (folders.size === 0 && !github) return
    const run = recordRun(
      this.vitest,
      { unhandled, outcome, neverBegan: this.hasFiles && modules.length === 0 },
      redact,
    )
    for (const folder of folders) {
      await attempt(`the report in ${displayPath(folder)}`, async () => {
        const faults = formatFaults(checksWithNews(this.vitest))
        await writeAtomically(join(folder, FAULTS_FILE), (draft) => writeFile(draft, faults))
        await writeReport(run, folder)
        say(escapeInvisible(`[vitest-llm-data] Report: ${displayPath(join(folder, PAGE_FILE))}`))
      })
    }
    if (github) await attempt("GitHub's summary", () => this.github.tell(run))
  }
}

/** Stdout may be a JSON report, so this reporter speaks on stderr. */
function say(line: string): void {
  process.stderr.write(`${line}\n`)
}

const MOST_READS = 10

/** A matcher that passes prints nothing, and green must not be taken for more than was read. */
function sayWhatWasRead(modules: readonly TestModule[]): void {
  const checks = modules
    .flatMap(({ children }) => [...children.allTests()])
    .flatMap((test) => test.meta().llmData ?? [])
  const reads = [...new Set(checks.flatMap(({ check, read }) => (check === 'preview' || !read ? [] : read)))]
  for (const read of reads.slice(0, MOST_READS)) say(escapeInvisible(`[vitest-llm-data] Read ${read}`))
  if (reads.length > MOST_READS) say(`[vitest-llm-data] and ${figure(reads.length - MOST_READS)} more`)
}

/** A report that was asked for and is missing fails the run, but must not cut the other reporters short. */
async function attempt(what: string, write: () => Promise<void>): Promise<void> {
  try {
    await write()
  } catch (error) {
    say(escapeInvisible(`[vitest-llm-data] Could not write ${what}: ${messageOf(error)}`))
    process.exitCode = 1
  }
}

async function writeReport(run: RunReport, folder: string): Promise<void> {
  const { formatHtml } = await import('../report/html/index.js')
  await writeAtomically(join(folder, JSON_FILE), (draft) => writeFile(draft, `${JSON.stringify(run)}\n`))
  await writeAtomically(join(folder, PAGE_FILE), (draft) => writeFile(draft, formatHtml(run)))
}

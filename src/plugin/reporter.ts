import { statSync } from 'node:fs'
import { appendFile, writeFile } from 'node:fs/promises'
import { isAbsolute, join, relative, resolve, sep } from 'node:path'
import type { SerializedError } from 'vitest'
import type { Reporter, TestModule, TestRunEndReason, Vitest } from 'vitest/node'
import { messageOf } from '../core/errors.js'
import { figure } from '../core/numbers.js'
import { escapeInvisible } from '../core/quote.js'
import { writeAtomically } from '../core/write.js'
import { displayPath } from '../io/paths.js'
import { formatAnnotations } from '../report/annotations.js'
import { FAULTS_FILE, formatFaults } from '../report/faults.js'
import { formatMarkdown } from '../report/markdown.js'
import type { RunReport } from '../report/run.js'
import { checksWithNews, recordRun, type ListedRecord } from './record.js'

export interface Wishes {
  /** Absolute. */
  folder: string | undefined
  redact: boolean
  github: boolean
}

/** Writes the reports of a run. There is one for a run, however many of its projects have the plugin. */
export class LlmDataReporter implements Reporter {
  readonly llmDataWishes: Wishes[] = []

  constructor(private readonly vitest: Vitest) {}

  async onTestRunEnd(
    modules: readonly TestModule[],
    unhandled: readonly SerializedError[],
    reason: TestRunEndReason,
  ): Promise<void> {
    const wishes = this.llmDataWishes
    const folders = new Set(wishes.flatMap(({ folder }) => folder ?? []))
    const github = process.env.GITHUB_ACTIONS === 'true' && wishes.every((each) => each.github)
    sayWhatWasRead(modules)
    if (folders.size === 0 && !github) return
    const run = recordRun(
      this.vitest,
      unhandled,
      reason,
      wishes.some(({ redact }) => redact),
    )
    for (const folder of folders)
      await attempt(`the report in ${displayPath(folder)}`, () => writeReport(run, checksWithNews(this.vitest), folder))
    if (github) await attempt("GitHub's summary", () => tellGithub(run))
  }
}

/** Stdout may be a JSON report, so this reporter speaks on stderr. GitHub reads its commands from both. */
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

async function writeReport(run: RunReport, checks: ListedRecord[], folder: string): Promise<void> {
  const { formatHtml } = await import('../report/html/index.js')
  const page = join(folder, 'index.html')
  await writeAtomically(join(folder, 'report.json'), (draft) => writeFile(draft, `${JSON.stringify(run)}\n`))
  await writeAtomically(join(folder, FAULTS_FILE), (draft) => writeFile(draft, formatFaults(checks)))
  await writeAtomically(page, (draft) => writeFile(draft, formatHtml(run)))
  say(escapeInvisible(`[vitest-llm-data] Report: ${displayPath(page)}`))
}

async function tellGithub(run: RunReport): Promise<void> {
  const { GITHUB_STEP_SUMMARY: summary, GITHUB_WORKSPACE: workspace = '.' } = process.env
  const commands = formatAnnotations(run, (file) => {
    const path = relative(workspace, resolve(file))
    const isInside = !isAbsolute(path) && path.split(sep)[0] !== '..'
    return isInside && isFile(file) ? path.replaceAll(sep, '/') : undefined
  })
  if (commands.length > 0) say(`\n${commands.join('\n')}`)
  const hasNews =
    run.errors.length > 0 || run.tests.some(({ checks, state }) => checks.length > 0 || state === 'failed')
  if (summary && hasNews) await appendFile(summary, formatMarkdown(run))
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

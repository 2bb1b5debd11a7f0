import { statSync } from 'node:fs'
import { appendFile } from 'node:fs/promises'
import { isAbsolute, relative, resolve, sep } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { GithubActionsReporter, type Vitest } from 'vitest/node'
import { formatAnnotations } from '../report/annotations.js'
import { formatMarkdown } from '../report/markdown.js'
import type { RunReport } from '../report/run.js'

/** Annotates the data files, and writes the step's summary. */
export class Github {
  private readonly ofVitest: GithubActionsReporter[] = []
  private readonly held: (() => void)[] = []

  /** Vitest has yet to make the reporters that its config names. Its own for GitHub is made here, to be at hand. */
  constructor(private readonly vitest: Vitest) {
    const { reporters } = vitest.config
    for (const [i, given] of reporters.entries()) {
      const isNamed = Array.isArray(given) && given[0] === 'github-actions'
      const reporter = isNamed ? new GithubActionsReporter(given[1] as never) : given
      if (reporter instanceof GithubActionsReporter) this.ofVitest.push((reporters[i] = reporter))
    }
  }

  /** GitHub shows only the first ten annotations of each level. Vitest's point at a test, so they wait for ours. */
  holdBackVitest(): void {
    for (const reporter of this.ofVitest) {
      const [annotate, end] = [reporter.onTestCaseAnnotate.bind(reporter), reporter.onTestRunEnd.bind(reporter)]
      reporter.onTestCaseAnnotate = (...given) => void this.held.push(() => annotate(...given))
      reporter.onTestRunEnd = (...given) => void this.held.push(() => end(...given))
    }
  }

  async tell(run: RunReport): Promise<void> {
    // By then every reporter has been told that the run has ended.
    await setImmediate()
    try {
      this.print(formatAnnotations(run, pathInWorkspace))
    } finally {
      for (const print of this.held.splice(0)) print()
    }
    const { GITHUB_STEP_SUMMARY: summary } = process.env
    const hasNews =
      run.errors.length > 0 || run.tests.some(({ checks, state }) => checks.length > 0 || state === 'failed')
    if (summary && hasNews) await appendFile(summary, formatMarkdown(run))
  }

  /** Only within one stream is the order sure. Where Vitest writes no commands, stdout may be a JSON report. */
  private print(commands: string[]): void {
    if (commands.length === 0) return
    const text = `\n${commands.join('\n')}`
    if (this.ofVitest.length > 0) this.vitest.logger.log(text)
    else process.stderr.write(`${text}\n`)
  }
}

function pathInWorkspace(file: string): string | undefined {
  const path = relative(process.env.GITHUB_WORKSPACE ?? '.', resolve(file))
  const isInside = !isAbsolute(path) && path.split(sep)[0] !== '..'
  return isInside && isFile(file) ? path.replaceAll(sep, '/') : undefined
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

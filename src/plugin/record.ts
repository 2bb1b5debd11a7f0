import { stripVTControlCharacters } from 'node:util'
import type { SerializedError } from 'vitest'
import type { TestCase, TestModule, TestRunEndReason, TestSuite, Vitest } from 'vitest/node'
import { redactReport } from '../core/policy.js'
import { VERSION } from '../core/version.js'
import { withListedRows } from '../report/listed-rows.js'
import { hasFailed, isNews, type CheckRecord, type RunReport, type TestRecord } from '../report/run.js'
import type { FaultList } from '../run/check.js'

/** With a report folder, a check also hands on every place of its findings. */
export type ListedRecord = CheckRecord & { lists?: FaultList[] }

declare module 'vitest' {
  interface TaskMeta {
    /** Each check in the test, for reporters. */
    llmData?: ListedRecord[]
    /** The messages of the errors that its checks threw under `redact`, which are safe to show. */
    llmDataRedacted?: string[]
    /** Why a preset's check does not apply to its data. */
    llmDataSkipped?: string
  }
}

/** Messages that hold no data: a timeout, and what the adapter says of a check that did not finish. */
const HARMLESS = /^((Test|Hook) timed out in \d+ms|to\w+ (was stopped after|was still running|is async))/

interface Ending {
  unhandled: readonly SerializedError[]
  outcome: TestRunEndReason
  /** It had files to run, and came to none of them. */
  neverBegan: boolean
}

/** All that Vitest knows of a run. With `--merge-reports` that is every shard, and in watch mode every file so far. */
export function recordRun(vitest: Vitest, { unhandled, outcome, neverBegan }: Ending, redact: boolean): RunReport {
  const modules = modulesOf(vitest)
  const unreadable: NonNullable<RunReport['unreadable']> = []
  const describe: Describer = ({ name = 'Error', message: said, fileName: file, lineNumber }, safe = []) => {
    if (redact && !safe.includes(said) && !HARMLESS.test(said))
      return `${name}: its message may hold data, so redact leaves it out.`
    const message = `${name}: ${stripVTControlCharacters(String(said))}`
    if (name === 'InputError' && typeof file === 'string')
      unreadable.push({ file, line: lineNumber as number, message })
    return message
  }
  const tests = modules.flatMap((module) =>
    Array.from(module.children.allTests(), (test) => recordTest(test, redact, describe)),
  )
  const errors = [
    ...modules.flatMap((module) =>
      [module, ...module.children.allSuites()].flatMap((suite) =>
        suite.errors().map((error) => ({ file: module.relativeModuleId, message: describe(error) })),
      ),
    ),
    ...unhandled.map((error) => ({ message: describe(error) })),
  ]
  const failed = errors.length > 0 || tests.some(({ state }) => state === 'failed')
  // Vitest says `passed` of a run that never came to its files, as when a global setup throws.
  const isCutShort = neverBegan || modules.some((module) => ['pending', 'queued'].includes(module.state()))
  const judged = outcome !== 'passed' ? outcome : failed ? 'failed' : isCutShort ? 'interrupted' : outcome
  return { ...aboutRun(vitest, redact), outcome: judged, tests, errors, unreadable }
}

/** What stands in for the report while a run goes on, and stays if the run is killed. */
export function recordStart(vitest: Vitest, redact: boolean): RunReport {
  return {
    ...aboutRun(vitest, redact),
    outcome: 'interrupted',
    unfinished: true,
    tests: [],
    errors: [],
    unreadable: [],
  }
}

function aboutRun(vitest: Vitest, redact: boolean): Omit<RunReport, 'outcome' | 'tests' | 'errors'> {
  return {
    schemaVersion: 1,
    createdAt: new Date().toISOString(),
    versions: { 'vitest-llm-data': VERSION, vitest: vitest.version, node: process.versions.node },
    shard: vitest.config.shard,
    redacted: redact,
  }
}

function modulesOf(vitest: Vitest): TestModule[] {
  const key = ({ relativeModuleId, project }: TestModule): string => `${relativeModuleId}\0${project.name}`
  return vitest.state.getTestModules().sort((a, b) => (key(a) < key(b) ? -1 : 1))
}

/** The checks whose faults belong in faults.jsonl. */
export function checksWithNews(vitest: Vitest): ListedRecord[] {
  return modulesOf(vitest)
    .flatMap(({ children }) => [...children.allTests()])
    .flatMap((test) => test.meta().llmData?.filter((check) => isNews(check, test.result().state)) ?? [])
}

type Describer = (error: SerializedError, safe?: string[]) => string

function recordTest(test: TestCase, redact: boolean, describe: Describer): TestRecord {
  const { state, errors = [] } = test.result()
  const { llmData: checks = [], llmDataRedacted: safe, llmDataSkipped } = test.meta()
  const isVerdict = ({ message }: SerializedError): boolean =>
    checks.some((check) => hasFailed(check) && String(message).includes(`${check.title}\n\nExpected: `))
  const others = state === 'failed' ? errors.filter((error) => !isVerdict(error)) : []
  return {
    file: test.module.relativeModuleId,
    project: test.project.name || undefined,
    names: namesOf(test),
    state: state === 'pending' ? 'skipped' : state,
    skippedBecause: llmDataSkipped,
    milliseconds: Math.round(test.diagnostic()?.duration ?? 0),
    // Again, because the shards of a merged run may have had other options.
    checks: checks.map(withListedRows).map((check) => (redact ? redactReport(check) : check)),
    errors: [...new Set(others.map((error) => describe(error, safe)))],
  }
}

function namesOf({ name, parent }: TestCase | TestSuite): string[] {
  return parent.type === 'module' ? [name] : [...namesOf(parent), name]
}

import { stripVTControlCharacters } from 'node:util'
import type { SerializedError } from 'vitest'
import type { TestCase, TestModule, TestRunEndReason, TestSuite, Vitest } from 'vitest/node'
import { redactReport } from '../core/policy.js'
import { VERSION } from '../core/version.js'
import { hasFailed, type CheckRecord, type RunReport, type TestRecord } from '../report/run.js'

declare module 'vitest' {
  interface TaskMeta {
    /** Each check in the test, for reporters. */
    llmData?: CheckRecord[]
    /** The messages of the errors that its checks threw under `redact`, which are safe to show. */
    llmDataRedacted?: string[]
    /** Why a preset's check does not apply to its data. */
    llmDataSkipped?: string
  }
}

/** Messages that hold no data: a timeout, and what the adapter says of a check that did not finish. */
const HARMLESS = /^((Test|Hook) timed out in \d+ms|to\w+ (was stopped after|was still running|is async))/

/** All that Vitest knows of a run. With `--merge-reports` that is every shard, and in watch mode every file so far. */
export function recordRun(
  vitest: Vitest,
  unhandled: readonly SerializedError[],
  outcome: TestRunEndReason,
  redact: boolean,
): RunReport {
  const key = ({ relativeModuleId, project }: TestModule): string => `${relativeModuleId}\0${project.name}`
  const modules = vitest.state.getTestModules().sort((a, b) => (key(a) < key(b) ? -1 : 1))
  const tests = modules.flatMap((module) => Array.from(module.children.allTests(), (test) => recordTest(test, redact)))
  const errors = [
    ...modules.flatMap((module) =>
      [module, ...module.children.allSuites()].flatMap((suite) =>
        suite.errors().map((error) => ({ file: module.relativeModuleId, message: describe(error, redact) })),
      ),
    ),
    ...unhandled.map((error) => ({ message: describe(error, redact) })),
  ]
  const failed = errors.length > 0 || tests.some(({ state }) => state === 'failed')
  return {
    schemaVersion: 1,
    createdAt: new Date().toISOString(),
    versions: { 'vitest-llm-data': VERSION, vitest: vitest.version, node: process.versions.node },
    shard: vitest.config.shard,
    redacted: redact,
    outcome: outcome === 'passed' && failed ? 'failed' : outcome,
    tests,
    errors,
  }
}

function recordTest(test: TestCase, redact: boolean): TestRecord {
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
    checks: redact ? checks.map(redactReport) : checks,
    errors: [...new Set(others.map((error) => describe(error, redact, safe)))],
  }
}

function namesOf({ name, parent }: TestCase | TestSuite): string[] {
  return parent.type === 'module' ? [name] : [...namesOf(parent), name]
}

function describe({ name = 'Error', message }: SerializedError, redact: boolean, safe: string[] = []): string {
  const shown = !redact || safe.includes(message) || HARMLESS.test(message)
  return `${name}: ${shown ? stripVTControlCharacters(String(message)) : 'its message may hold data, so redact leaves it out.'}`
}

import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Plugin } from 'vitest/config'
import type { Reporter, Vitest, VitestPluginContext } from 'vitest/node'
import { checkOptions, either, is, wholeFrom } from '../core/options.js'
import { displayPath } from '../io/paths.js'
import { styleOfStderr } from '../report/progress.js'
import { LlmDataReporter } from './reporter.js'
import { SETTINGS_KEY, TIMEOUT_MS } from './settings.js'
import { InputWatcher } from './watch/watcher.js'

export type { RunReport } from '../report/run.js'

export interface PluginOptions {
  /** The folder to write `index.html`, `report.json` and `faults.jsonl` into. */
  report?: string
  /** Show locations and counts only, in every check. A single check cannot turn this off. */
  redact?: boolean
  /** In GitHub Actions, write a step summary and annotate the data files. Default: true. */
  github?: boolean
  /** Show the progress of long checks: a bar on a terminal, and sparse lines elsewhere. Default: true. */
  progress?: boolean
  /** How many threads read a check's files. Default: as many as pay, up to one for each core. */
  workers?: number
  /** The folder that keeps each file's results for the next run, or `false` for none. */
  cache?: boolean | string
}

const SETUP_FILE = fileURLToPath(new URL('../../matchers/setup.js', import.meta.url)).replaceAll('\\', '/')
const VITEST_DEFAULT_TIMEOUT_MS = 5000

/**
 * Registers the matchers, raises the default timeout to ten minutes, shows progress, and writes the reports.
 * In watch mode it reruns the test files whose data has changed.
 */
export function llmData(options: PluginOptions = {}): Plugin {
  checkOptions('llmData', options, {
    report: is.string,
    redact: is.boolean,
    github: is.boolean,
    progress: is.boolean,
    workers: wholeFrom(0),
    cache: either(is.boolean, is.string),
  })
  return {
    name: 'vitest-llm-data',
    // Not Vite's config hook: what that sets does not reach inline projects on Vitest 5.
    configureVitest({ vitest, project }: VitestPluginContext) {
      const { config } = project
      if (!config.setupFiles.includes(SETUP_FILE)) config.setupFiles.unshift(SETUP_FILE)
      if (config.testTimeout === VITEST_DEFAULT_TIMEOUT_MS) config.testTimeout = TIMEOUT_MS
      const folder = options.report && resolve(vitest.config.root, options.report)
      reporterOf(vitest, LlmDataReporter, 'llmDataWishes').llmDataWishes.push({
        folder,
        redact: options.redact ?? false,
        github: options.github ?? true,
      })
      const [{ watch }, { workers, cache }] = [vitest.config, options]
      if (watch) reporterOf(vitest, InputWatcher, 'llmDataWatched')
      const quiet = options.progress === false || vitest.config.silent === true
      project.provide(SETTINGS_KEY, {
        redact: options.redact ?? false,
        report: folder && displayPath(folder),
        ...styleOfStderr(),
        ...(quiet && { progress: 'none' }),
        watch,
        execution: { workers, cache: typeof cache === 'string' ? resolve(vitest.config.root, cache) : cache },
      })
    },
  }
}

/** Found by a field and not by its class, because each project's config may load this package anew. */
function reporterOf<T extends Reporter>(vitest: Vitest, Kind: new (vitest: Vitest) => T, field: keyof T): T {
  const { reporters } = vitest.config
  const present = reporters.find((each) => Object.hasOwn(each, field)) as T | undefined
  const reporter = present ?? new Kind(vitest)
  if (!present) reporters.push(reporter)
  return reporter
}

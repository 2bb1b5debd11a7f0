import { fileURLToPath } from 'node:url'
import type { Plugin } from 'vitest/config'
import type { VitestPluginContext } from 'vitest/node'
import { checkOptions, is } from '../core/options.js'
import { SETTINGS_KEY, TIMEOUT_MS } from './settings.js'

export interface PluginOptions {
  /** The folder to write `index.html` and `report.json` into. */
  report?: string
  /** Show locations and counts only, in every check. A single check cannot turn this off. */
  redact?: boolean
  /** Show the progress of long checks: a bar on a terminal, and sparse lines elsewhere. Default: true. */
  progress?: boolean
}

const SETUP_FILE = fileURLToPath(new URL('../../matchers/setup.js', import.meta.url)).replaceAll('\\', '/')
const VITEST_DEFAULT_TIMEOUT_MS = 5000

/** Registers the matchers, raises the default timeout to ten minutes, and shows progress. */
export function llmData(options: PluginOptions = {}): Plugin {
  checkOptions('llmData', options, { report: is.string, redact: is.boolean, progress: is.boolean })
  return {
    name: 'vitest-llm-data',
    // Not Vite's config hook: what that sets does not reach inline projects on Vitest 5.
    configureVitest({ vitest, project }: VitestPluginContext) {
      const { config } = project
      if (!config.setupFiles.includes(SETUP_FILE)) config.setupFiles.unshift(SETUP_FILE)
      if (config.testTimeout === VITEST_DEFAULT_TIMEOUT_MS) config.testTimeout = TIMEOUT_MS
      const quiet = options.progress === false || vitest.config.silent === true
      project.provide(SETTINGS_KEY, {
        redact: options.redact ?? false,
        report: options.report !== undefined,
        progress: quiet
          ? 'none'
          : process.stderr.isTTY && !process.env.CI && process.env.TERM !== 'dumb'
            ? 'bar'
            : 'lines',
        columns: process.stderr.columns || 80,
      })
    },
  }
}

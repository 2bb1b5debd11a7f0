import type { ProgressStyle } from '../report/progress.js'

/** What the plugin, in Vitest's main process, tells the matchers in the workers. */
export interface Settings extends ProgressStyle {
  redact: boolean
  /** The folder that a report is being written to, as messages show it. Checks then make views. */
  report: string | undefined
  /** Whether Vitest is in watch mode, where test files note what they read. */
  watch?: boolean
  execution?: { workers?: number; cache?: boolean | string }
}

export const SETTINGS_KEY = 'vitest-llm-data'

/** Reading a corpus takes longer than Vitest's five seconds. */
export const TIMEOUT_MS = 10 * 60_000

declare module 'vitest' {
  interface ProvidedContext {
    /** Undefined without the plugin. */
    'vitest-llm-data': Settings | undefined
  }
}

import type { RunContext } from './context.js'
import { rule, type Rules } from './options.js'
import { hasMethod } from './values.js'

/** The work on one whole file, as plain JSON. */
export interface Task {
  kind: 'statistics' | 'shard'
  /** The file, as messages show it. */
  name: string
  /** All that is read of the data: the file, and any index or mask beside it. */
  paths: string[]
  input: object
}

/** Runs tasks on other machines. */
export interface Executor {
  readonly description: string
  /** The results in the order of the tasks. It throws what the first task to fail, in that order, threw. */
  run(tasks: Task[], context: RunContext): AsyncIterable<unknown>
}

export interface ExecutorOptions {
  /** From `ray({ address })`: each file is read on a node of that cluster. The result is the same. */
  executor?: Executor
}

export const EXECUTOR_RULES: Rules<ExecutorOptions> = {
  executor: rule('what ray({ address }) returns', (value) => hasMethod(value, 'run')),
}

import { createContext, type RunContext } from '../../core/context.js'
import type { Suite } from '../../suites/suite.js'
import { unlessUnreadable, type DataSet } from '../identify.js'
import type { Survey } from '../survey.js'

/** A tokenizer or a set of data, with its suites. */
export interface Topic {
  what: string
  description: string
  set?: DataSet
  remarks: string[]
  suites: Suite[]
}

/** Collects the suites of `check` without running them, so that a wrong flag is refused before any long work. */
export class Agenda implements Survey {
  readonly topics: Topic[] = []
  partial = false

  constructor(readonly redact: boolean) {}

  begin(what: string, description: string, set?: DataSet): void {
    this.topics.push({ what, description, set, remarks: [], suites: [] })
  }

  say(line: string): void {
    this.topics.at(-1)!.remarks.push(line)
  }

  /** The checks will meet the same error, and report it. */
  attempt<T>(work: (context: RunContext) => Promise<T>): Promise<T | undefined> {
    return unlessUnreadable(() => work({ ...createContext(), redact: this.redact, flagsMisfits: true }))
  }

  run(suite: Suite): void {
    this.topics.at(-1)!.suites.push(suite)
  }
}

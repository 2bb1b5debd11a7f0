import { createContext, type RunContext } from '../core/context.js'
import { isInputError, isNotApplicable, messageOf, redactError } from '../core/errors.js'
import { escapeInvisible, escapeLine } from '../core/escape.js'
import type { CheckReport } from '../core/report.js'
import { formatFinding } from '../report/text.js'
import { runCheck, type Invocation } from '../run/check.js'
import { runChecks } from '../suites/start.js'
import type { Suite } from '../suites/suite.js'
import type { DataSet } from './identify.js'

/** Takes the suites that the paths call for, and what there is to say of them. */
export interface Survey {
  readonly redact: boolean
  /** Some of the data was not read. */
  partial: boolean
  /** What follows is about this tokenizer or set. */
  begin(what: string, description: string, set?: DataSet): void
  /** One line, which may hold users' text. */
  say(line: string): void
  /** Undefined where the data cannot be read, which is a fault like any other. */
  attempt<T>(work: (context: RunContext) => Promise<T>): Promise<T | undefined>
  run(suite: Suite): Promise<void> | void
  /** Of a check that `init` ran to measure something. */
  tell?(report: CheckReport): void
}

/** Runs one check, and says nothing of it. */
export async function measure(
  invocation: Invocation,
  host: Pick<RunContext, 'redact' | 'flagsMisfits'>,
): Promise<CheckReport> {
  return (await runCheck(invocation, { ...createContext(), ...host })).report
}

/** Runs the checks that the test will run, on the part that `init` reads, and says what they find. */
export class FirstLook implements Survey {
  errors = 0
  warnings = 0
  partial = false
  readonly #said = new Set<string>()

  constructor(
    private readonly print: (text: string) => void,
    readonly redact: boolean,
  ) {}

  begin(what: string, description: string): void {
    this.print(`${this.#said.size > 0 ? '\n' : ''}${what}: ${escapeInvisible(description)}`)
    this.#said.clear()
  }

  say(line: string): void {
    this.#once(escapeLine(line))
  }

  async attempt<T>(work: (context: RunContext) => Promise<T>): Promise<T | undefined> {
    const context = { ...createContext(), redact: this.redact }
    try {
      return await work(context)
    } catch (error) {
      if (!isInputError(error)) throw error
      if (isNotApplicable(error)) return undefined
      if (this.#once(`error: ${messageOf(this.redact ? redactError(error) : error)}`)) this.errors++
      return undefined
    } finally {
      for (const note of context.notes) this.say(note)
    }
  }

  async run(suite: Suite): Promise<void> {
    const started = await runChecks(suite, { redact: this.redact })
    for (const check of suite.checks) {
      await this.attempt(async () => {
        for (const outcome of await started.get(check)!.outcomes) this.tell((await outcome).report)
      })
    }
  }

  tell({ findings }: CheckReport): void {
    for (const found of findings) {
      if (this.#once(formatFinding({ ...found, cases: found.cases.slice(0, 1) })))
        this[found.severity === 'error' ? 'errors' : 'warnings']++
    }
  }

  #once(text: string): boolean {
    if (this.#said.has(text)) return false
    this.#said.add(text)
    this.print(text.replace(/^/gm, '  '))
    return true
  }
}

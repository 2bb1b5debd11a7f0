import { createContext, type RunContext } from '../core/context.js'
import { isInputError, messageOf, redactError } from '../core/errors.js'
import { applyPolicy, type Policy } from '../core/policy.js'
import { escapeInvisible, escapeLine } from '../core/quote.js'
import type { CheckReport } from '../core/report.js'
import { formatFinding } from '../report/text.js'

/** Runs the checks that the test will run, on the part that `init` reads, and says what they find. */
export class Survey {
  errors = 0
  warnings = 0
  /** Some of the data was not read. */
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

  /** One line, which may hold users' text. */
  say(line: string): void {
    this.#once(escapeLine(line))
  }

  /** Undefined where the data cannot be read, which is a fault like any other. */
  async attempt<T>(work: (context: RunContext) => Promise<T>): Promise<T | undefined> {
    const context = { ...createContext(), redact: this.redact }
    try {
      return await work(context)
    } catch (error) {
      if (!isInputError(error)) throw error
      if (this.#once(`error: ${messageOf(this.redact ? redactError(error) : error)}`)) this.errors++
      return undefined
    } finally {
      for (const note of context.notes) this.say(note)
    }
  }

  check(run: (context: RunContext) => Promise<CheckReport>, policy: Policy = {}): Promise<CheckReport | undefined> {
    return this.attempt(async (context) => {
      const report = await run(context)
      const judged = applyPolicy(report, context, { ...policy, redact: this.redact })
      for (const found of judged.findings) {
        if (this.#once(formatFinding({ ...found, cases: found.cases.slice(0, 1) })))
          this[found.severity === 'error' ? 'errors' : 'warnings']++
      }
      return judged
    })
  }

  #once(text: string): boolean {
    if (this.#said.has(text)) return false
    this.#said.add(text)
    this.print(text.replace(/^/gm, '  '))
    return true
  }
}

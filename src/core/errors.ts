import { formatLocation, type Location } from './location.js'
import { escapeLine } from './quote.js'

/** The call is wrong: an unknown option, a subject of the wrong kind. */
export class UsageError extends TypeError {
  override name = 'UsageError'
}

export interface InputErrorDetails {
  location?: Location
  /** Anything that may hold the user's text. `redact` leaves it out, so keep it out of the other parts. */
  evidence?: string | string[]
  fix?: string
  cause?: unknown
}

/** The data or the tokenizer cannot be read, or there is nothing to check. */
export class InputError extends Error {
  override name = 'InputError'
  readonly #redacted: string
  readonly #evidence: string | undefined

  constructor(problem: string, { location, evidence, fix, cause }: InputErrorDetails = {}) {
    const where = location && formatLocation(location)
    const lines = Array.isArray(evidence) ? evidence : evidence ? [evidence] : []
    const write = (shown: string[]): string =>
      [where ? `${where}: ${problem}` : problem, ...shown.map((line) => `  ${line}`), fix && `Fix: ${fix}`]
        .flatMap((line) => (line ? [escapeLine(line)] : []))
        .join('\n')
    super(write(lines), cause === undefined ? undefined : { cause })
    this.#redacted = write([])
    this.#evidence = lines.join(' ') || undefined
  }

  /** The message, taken apart into what is safe under `redact` and what is not. */
  split(): { safe: string; evidence: string | undefined } {
    return { safe: this.#redacted, evidence: this.#evidence }
  }
}

/** By name, because Vitest may load this package twice: once through Vite and once through Node. */
export function isInputError(error: unknown): error is InputError {
  return (error as Error | undefined)?.name === 'InputError' && 'split' in (error as Error)
}

export function isUsageError(error: unknown): boolean {
  return (error as Error | undefined)?.name === 'UsageError'
}

/** An error of ours without the user's text. In a `UsageError` that can only stand in double quotes. */
export function redactError(error: unknown): unknown {
  if (!isInputError(error) && !isUsageError(error)) return error
  const { name, message } = error as Error
  const safe = isInputError(error) ? error.split().safe : message.replace(/…?"(?:[^"\\]|\\.)*"…?/g, '"…"')
  return Object.assign(new Error(safe), { name })
}

export function messageOf(error: unknown): string {
  const message = (error as Error | undefined)?.message
  return typeof message === 'string' ? message : String(error)
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code
}

/** Says where the user's own code threw. Our errors already do, and pass unchanged. */
export function locateThrow(error: unknown, who: string, location?: Location): Error {
  if (isInputError(error) || isUsageError(error)) return error as Error
  return new InputError(`${who} threw.`, { location, evidence: messageOf(error).slice(0, 500), cause: error })
}

import { escapeLine, escapeLines } from './escape.js'
import { formatLocation, type Location } from './location.js'
import { hiddenSlice, hidePrivate } from './private/hide.js'

/** The call is wrong: an unknown option, a subject of the wrong kind. */
export class UsageError extends TypeError {
  override name = 'UsageError'

  constructor(
    message: string,
    readonly details: Pick<InputErrorDetails, 'options'> = {},
  ) {
    super(message)
  }

  /** Vitest would print any other field. */
  toJSON(): object {
    return { name: this.name, message: this.message, stack: this.stack }
  }
}

export interface InputErrorDetails {
  location?: Location
  /** Anything that may hold the user's text. `redact` leaves it out, so keep it out of the other parts. */
  evidence?: string | string[]
  /** The file does not exist, so its name may be text that was taken for a path. `redact` shows only a file's name. */
  mayBeText?: boolean
  fix?: string
  /** The options that the fix advises, for the command line to name its flags. */
  options?: readonly string[]
  /** The values that its one option may have. */
  choices?: readonly string[]
  /** Lines of our own wording, after the fix. */
  more?: string[]
  cause?: unknown
}

const FILE_NAME = /^[^\s@]+\.(jsonl?|txt|[ct]sv|parquet|arrow|gz|zst|bin|npy|model|jinja)$/

/** The data or the tokenizer cannot be read, or there is nothing to check. */
export class InputError extends Error {
  override name = 'InputError'
  /** Where the input is at fault. */
  readonly fileName: string | undefined
  readonly lineNumber: number | undefined
  readonly #safe: string
  readonly #redacted: string
  readonly #evidence: string | undefined

  constructor(
    readonly problem: string,
    readonly details: InputErrorDetails = {},
  ) {
    const { location, evidence, mayBeText, fix, more = [], cause } = details
    const place = location && formatLocation(location)
    const lines = (Array.isArray(evidence) ? evidence : evidence ? [evidence] : []).map(hidePrivate)
    const write = (where: string | undefined, shown: string[]): string =>
      [where ? `${where}: ${problem}` : problem, ...shown.map((line) => `  ${line}`), fix && `Fix: ${fix}`, ...more]
        .flatMap((line) => (line ? [escapeLine(line)] : []))
        .join('\n')
    super(write(place, lines), cause === undefined ? undefined : { cause: printable(cause) })
    this.#safe = write(place, [])
    const isText = mayBeText && !FILE_NAME.test(place ?? '')
    this.#redacted = write(isText ? 'A path that was given' : place, [])
    this.fileName = isText ? undefined : location?.file
    this.lineNumber = location?.line
    this.#evidence = lines.join(' ') || undefined
  }

  /** Vitest passes these on to reporters, and would print any other field. */
  toJSON(): object {
    const { name, message, stack, cause, fileName, lineNumber } = this
    return { name, message, stack, cause, fileName, lineNumber }
  }

  /** The message, taken apart into its evidence and the rest. `redacted` also lacks a path that may be text. */
  split(): { safe: string; redacted: string; evidence: string | undefined } {
    return { safe: this.#safe, redacted: this.#redacted, evidence: this.#evidence }
  }
}

/** Vitest prints a cause as it is. So one that could act on a terminal or show a secret, or holds more that could, becomes a safe copy. */
function printable(cause: unknown): unknown {
  const { name = 'Error', stack = '' } = Object(cause) as Partial<Error>
  const texts = { name: String(name), message: messageOf(cause), stack: String(stack) }
  const isFlat =
    cause instanceof Error && !('cause' in cause) && Object.values(cause).every((each) => typeof each !== 'object')
  const shown = [
    ...Object.values(texts),
    ...Object.values(Object(cause) as object).filter((each) => typeof each === 'string'),
  ]
  const safe = (text: string): string => escapeLines(hidePrivate(text))
  if (isFlat && shown.every((text) => safe(text) === text)) return cause
  return Object.assign(new Error(safe(texts.message)), { name: escapeLine(texts.name), stack: safe(texts.stack) })
}

/** The check has no meaning for this data. A matcher throws it like any other, and a preset skips the test. */
export class NotApplicable extends InputError {
  readonly notApplicable = true
}

export function isNotApplicable(error: unknown): boolean {
  return (error as NotApplicable | undefined)?.notApplicable === true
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
  const { name, message, fileName, lineNumber } = error as InputError
  const safe = isInputError(error) ? error.split().redacted : message.replace(/…?"(?:[^"\\]|\\.)*"…?/g, '"…"')
  return Object.assign(
    new Error(safe),
    { name, fileName, lineNumber },
    isNotApplicable(error) && { notApplicable: true },
  )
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
  return new InputError(`${who} threw.`, { location, evidence: hiddenSlice(messageOf(error), 0, 500), cause: error })
}

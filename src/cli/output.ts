import { isInputError, isUsageError, messageOf, redactError, type UsageError } from '../core/errors.js'
import { escapeLines } from '../core/escape.js'
import { flagsFor } from './usage.js'

export function print(text: string): void {
  console.log(escapeLines(text))
}

export function printAside(text: string): void {
  console.error(escapeLines(text))
}

/** An error's message, with the flags for the options that it advises. One that we did not foresee keeps its stack. */
export function explain(error: unknown, redact: boolean): string {
  if (!isInputError(error) && !isUsageError(error)) {
    const { name = 'Error', stack = messageOf(error) } = Object(error) as Partial<Error>
    return redact ? `${name}: its message may hold data, so --redact leaves it out.` : stack
  }
  const named = flagsFor((error as UsageError).details.options ?? [])
  const advice = named.length > 0 ? `\nOn the command line, use ${named.join(' or ')}.` : ''
  return messageOf(redact ? redactError(error) : error) + advice
}

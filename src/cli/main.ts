import { isInputError, isUsageError, messageOf, redactError, UsageError } from '../core/errors.js'
import { escapeLine } from '../core/quote.js'
import { flagsFor, HELP, readArguments } from './arguments.js'
import { init } from './init.js'
import { ownManifest } from './own-package.js'

/** Runs the command line. The status is 0 once the test is written, whatever the data holds, and 2 if it cannot be. */
export async function main(args: string[]): Promise<number> {
  try {
    const { command, paths, flags } = readArguments(args)
    if (command === 'help') console.log(HELP)
    else if (command === 'version') console.log(ownManifest().version)
    else await init(paths, flags, (text) => console.log(safeLines(text)))
    return 0
  } catch (error) {
    if (!isInputError(error) && !isUsageError(error)) throw error
    const message = messageOf(args.includes('--redact') ? redactError(error) : error)
    const named = flagsFor((error as UsageError).details.options ?? [])
    console.error(safeLines(`Error: ${message}${named.length > 0 ? `\nWith init, use ${named.join(' or ')}.` : ''}`))
    return 2
  }
}

function safeLines(text: string): string {
  return text.split('\n').map(escapeLine).join('\n')
}

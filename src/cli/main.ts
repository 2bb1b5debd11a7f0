import { readArguments } from './arguments.js'
import { check, COULD_NOT_CHECK } from './check/index.js'
import { init } from './init.js'
import { explain, print, printAside } from './output.js'
import { ownManifest } from './own-package.js'
import { HELP } from './usage.js'

/** Runs the command line, and returns its status. That of `init` is 0 once the test is written, whatever the data holds. */
export async function main(args: string[]): Promise<number> {
  try {
    const { command, paths, flags } = readArguments(args)
    if (command === 'check') return await check(paths, flags)
    if (command === 'help') console.log(HELP)
    else if (command === 'version') console.log(ownManifest().version)
    else await init(paths, flags, print)
    return 0
  } catch (error) {
    printAside(`Error: ${explain(error, args.includes('--redact'))}`)
    return COULD_NOT_CHECK
  }
}

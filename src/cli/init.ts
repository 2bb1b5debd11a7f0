import { InputError, UsageError } from '../core/errors.js'
import { plural } from '../core/numbers.js'
import type { Flags } from './arguments.js'
import { TestFile } from './code.js'
import { identify } from './identify.js'
import { planTests, rowsToRead, sortPaths } from './plan.js'
import { existingConfig, isTaken, planProject, writeProject } from './project.js'
import { refuseOwnFolder } from './refusals.js'
import { addContract, type Job } from './suites/shared.js'
import { FirstLook } from './survey.js'

const ROWS = 2000

/** Looks at the paths, and writes their test into the working directory. Nothing is written unless all of it can be. */
export async function init(paths: string[], flags: Flags, print: (text: string) => void): Promise<void> {
  const testFile = testFileOf(flags)
  const redact = flags.get('redact') !== undefined
  const survey = new FirstLook(print, redact)
  const file = new TestFile({ standalone: existingConfig() !== undefined, redact })
  const job: Job = { flags, survey, file, rows: rowsToRead(flags, ROWS), writesTest: true, contract: addContract }
  const given = await sortPaths(paths, flags)
  given.data.forEach(refuseOwnFolder)
  await planTests(job, given, await identify(given.data, flags))

  const project = planProject(testFile, file.toString(), redact)
  writeProject(project)
  print(['', `Wrote ${[...project.files.keys()].join(', ')}.`, ...project.advice].join('\n'))
  print(`\n${verdictOf(survey)} To run the test:\n\n  ${project.command}\n`)
}

function testFileOf(flags: Flags): string {
  const name = flags.get('name')?.replace(/\.test\.ts$/, '') ?? 'data'
  if (!/^\w[\w.-]{0,99}$/.test(name))
    throw new UsageError('--name takes letters from a to z, digits, dots, dashes and underscores, as in --name sft.')
  const file = `${name}.test.ts`
  if (!isTaken(file)) return file
  throw new InputError('It exists, and init overwrites nothing.', {
    location: { file },
    fix: 'Remove it, or choose another name with --name.',
  })
}

function verdictOf({ errors, warnings, partial }: FirstLook): string {
  const found = `Found ${plural(errors, 'error')} and ${plural(warnings, 'warning')}${partial ? ' in the part that was read' : ''}.`
  return errors > 0 ? `${found} The test fails until the errors are mended.` : found
}

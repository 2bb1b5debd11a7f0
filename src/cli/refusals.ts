import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { InputError } from '../core/errors.js'
import { wouldRead } from './reach.js'

const WRITTEN_LATER = ['package.json', 'data.test.ts', 'node_modules/a/b.json', 'node_modules/a/b.txt']

/** Such a source is sound now, and broken by the time that its test runs. */
export function refuseOwnFolder(given: string): void {
  if (!WRITTEN_LATER.some((file) => wouldRead(given, file))) return
  throw new InputError('This would take in the files that init and npm write here.', {
    location: { file: given },
    fix: 'Name the data files themselves, or run init in a folder beside the data.',
  })
}

/** The next run would take it for a damaged part of the data. */
export function refuseAmongData(file: string, flag: string, paths: string[]): void {
  const reaching = paths.find((path) => wouldRead(path, file))
  if (reaching === undefined) return
  throw new InputError(`The file of ${flag} would be read as data, by ${reaching}.`, {
    location: { file },
    fix: 'Put it in another folder.',
  })
}

/** Python takes `owner/name` for a repository on the Hub. */
export function refuseBareHubName(path: string): void {
  if (!/^\w[\w.-]*\/[\w.-]+$/.test(path) || existsSync(dirname(path))) return
  throw new InputError('There is no such file or folder.', {
    location: { file: path },
    fix: `Check the path. For the Hub, write hf://${path}, or hf://datasets/${path}.`,
  })
}

/** Its lines would pass for a corpus, and the data that it names would never be read. */
export function refuseSettings(file: string): void {
  if (!/\.ya?ml$/i.test(file)) return
  throw new InputError(
    "This is YAML, such as a trainer's settings, and not data. The files that it names were not read.",
    {
      location: { file },
      fix: 'Name those files and the tokenizer, and give its sequence length as --max-length. To read it as text, add --format text.',
    },
  )
}

import { existsSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import picomatch from 'picomatch'
import { InputError } from '../core/errors.js'
import { isHubAddress } from '../io/hub/address.js'
import { toPath } from '../io/paths.js'

const WRITTEN_LATER = ['package.json', 'data.test.ts', 'node_modules/a/b.json', 'node_modules/a/b.txt']

/** Such a source is sound now, and broken by the time that its test runs. */
export function refuseOwnFolder(given: string): void {
  if (isHubAddress(given)) return
  const path = resolve(toPath(given))
  const slashed = (each: string): string => each.replaceAll(sep, '/')
  const holdsOurs = existsSync(path)
    ? join(process.cwd(), sep).startsWith(join(path, sep))
    : WRITTEN_LATER.some((name) => picomatch.isMatch(name, slashed(relative('.', path))))
  if (!holdsOurs) return
  throw new InputError('This would take in the files that init and npm write here.', {
    location: { file: given },
    fix: 'Name the data files themselves, or run init in a folder beside the data.',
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

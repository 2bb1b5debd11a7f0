// Whether what a command writes would be taken for data.
import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import picomatch from 'picomatch'
import { isHubAddress } from '../io/hub/address.js'
import { toPath } from '../io/paths.js'

/** With its links resolved, as far as it exists. */
function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(resolve(path))), basename(path))
}

export function isWithin(path: string, folder: string): boolean {
  return join(realPathOf(path), sep).startsWith(join(realPathOf(folder), sep))
}

/** Whether a folder or a glob takes in a file, which need not exist. */
export function wouldRead(given: string, file: string): boolean {
  if (isHubAddress(given) || basename(file).startsWith('.')) return false
  const path = resolve(toPath(given))
  const near = (each: string): string => relative('.', each).replaceAll(sep, '/')
  return existsSync(path) ? isWithin(file, path) : picomatch.isMatch(near(file), near(path))
}

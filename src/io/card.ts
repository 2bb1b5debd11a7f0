// The `configs` of a dataset card, read as `load_dataset` of datasets 5.2 reads them.
import { readFile } from 'node:fs/promises'
import { join, normalize } from 'node:path/posix'
import { legacyHookDecode } from '@exodus/bytes/encoding.js'
import { InputError, messageOf } from '../core/errors.js'
import { isRecord } from '../core/values.js'
import { refuseUnmarkedText } from './detect.js'
import type { Folder } from './saved.js'

export const CARD_YAML = '.huggingface.yaml'

export interface Configuration {
  name: string
  isDefault: boolean
  /** The folder that its files lie below, ending in a slash, or empty. */
  folder: string
  /** By split, patterns from the card's own folder. Undefined where the names of the files decide. */
  patterns: Map<string, string[]> | undefined
}

export interface Card {
  file: string
  configurations: Configuration[]
}

/** Undefined where the folder has no card, or one without `configs`. */
export async function readCard(folder: Folder): Promise<Card | undefined> {
  for (const path of [CARD_YAML, 'README.md'].filter((each) => folder.paths.includes(each))) {
    const file = `${folder.name}/${path}`
    const text = await readFile(await folder.fetch(path))
      .then((bytes) => legacyHookDecode(bytes))
      .catch((error: unknown) => Promise.reject(malformed(file, 'It cannot be read.', error)))
    refuseUnmarkedText(file, text)
    const yaml =
      path === CARD_YAML ? text : /^\s*---[ \t]*\n([^]*?)\n---[ \t]*(\n|$)/.exec(text.replace(/\r\n?/g, '\n'))?.[1]
    if (!yaml?.includes('configs')) continue
    if (yaml.includes('\ufffd')) {
      const location = { file, line: text.slice(0, text.indexOf('\ufffd')).split('\n').length }
      throw new InputError('This line holds bytes that are not valid text.', { location, fix: 'Save it as UTF-8.' })
    }
    const { configs } = await parseYaml(file, yaml)
    if (configs == null || (Array.isArray(configs) && configs.length === 0)) continue
    if (!Array.isArray(configs)) throw malformed(file, 'Its configs are not a list.')
    return { file, configurations: configs.map((each) => toConfiguration(file, each, configs.length === 1)) }
  }
  return undefined
}

async function parseYaml(file: string, yaml: string): Promise<Record<string, unknown>> {
  const { parse } = await import('yaml')
  try {
    // As PyYAML, it takes the last of two equal keys. Every value stays text, so that 1.10 or no can be a name.
    const value: unknown = parse(yaml, {
      schema: 'failsafe',
      customTags: ['null'],
      merge: true,
      uniqueKeys: false,
      logLevel: 'error',
    })
    return isRecord(value) ? value : {}
  } catch (error) {
    throw malformed(file, 'Its YAML does not parse.', error)
  }
}

function toConfiguration(file: string, given: unknown, isAlone: boolean): Configuration {
  const {
    config_name: name,
    data_dir: directory,
    data_files: files,
    default: marked,
  } = isRecord(given) ? given : ({} as Record<string, unknown>)
  if (typeof name !== 'string') throw malformed(file, 'One of its configs has no config_name.')
  const folder = typeof directory === 'string' ? normalize(`${directory}/`).replace(/^\.?\//, '') : ''
  const isDefault = isAlone || name === 'default' || /^(true|yes|on)$/i.test(String(marked))
  if (files == null) return { name, isDefault, folder, patterns: undefined }

  const entries: unknown[] = Array.isArray(files) && files.some(isRecord) ? files : [{ split: 'train', path: files }]
  const patterns = new Map<string, string[]>()
  for (const entry of entries) {
    const paths: unknown[] = [isRecord(entry) && entry.path].flat()
    if (
      !isRecord(entry) ||
      typeof entry.split !== 'string' ||
      patterns.has(entry.split) ||
      !paths.every((path) => typeof path === 'string')
    )
      throw malformed(file, 'Its data_files are neither patterns nor a list of distinct splits, each with a path.')
    patterns.set(
      entry.split,
      paths.map((path) => join(folder, path)),
    )
  }
  return { name, isDefault, folder, patterns }
}

function malformed(file: string, problem: string, error?: unknown): InputError {
  return new InputError(`This dataset card does not say which files to read. ${problem}`, {
    location: { file },
    evidence: error === undefined ? undefined : messageOf(error).slice(0, 300),
    fix: 'Mend it, as load_dataset needs too, or name the files with a pattern.',
  })
}

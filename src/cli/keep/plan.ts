import { existsSync, readdirSync, statSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { createContext } from '../../core/context.js'
import { InputError, UsageError } from '../../core/errors.js'
import type { DatasetOptions } from '../../data/dataset.js'
import { isSquad } from '../../data/squad.js'
import { compressionOf } from '../../io/bytes.js'
import { formatByName } from '../../io/detect.js'
import { readFile } from '../../io/file.js'
import { toPath, type DataFile } from '../../io/paths.js'
import type { Flags } from '../arguments.js'
import { filesOf, readerOptions, type DataSet } from '../identify.js'
import { rowsToRead } from '../plan.js'
import { isWithin, wouldRead } from '../reach.js'

/** What `--keep` is to write. */
export interface Keeping {
  folder: string
  /** `target` is its path inside the folder. */
  files: { file: DataFile; target: string; isGzip: boolean }[]
  options: DatasetOptions
  /** Lists the files again, to tell whether one has changed. */
  list: () => Promise<DataFile[]>
}

/** Refuses all that would keep the rows from being written, before they are checked. */
export async function planKeeping(folder: string, sets: DataSet[], flags: Flags): Promise<Keeping> {
  if (flags.has('loader')) throw new UsageError('--keep judges the files alone. Check the loader on what was kept.')
  if (flags.has('update')) throw new UsageError('-u accepts the faults that --keep would drop. Give one of them.')
  if (rowsToRead(flags, Infinity) < Infinity) throw new UsageError('--keep needs all rows. Leave --rows out.')
  if (sets.length === 0) throw new UsageError('--keep needs data. Name its files.')
  const ofTokens = sets.find(({ kind }) => kind === 'shards')
  if (ofTokens) {
    throw new InputError('--keep writes rows of text, and these are token shards.', {
      location: { file: ofTokens.paths[0] },
      fix: 'Clean the text that they were made of, and tokenize it again. --faults FILE lists where the faults are.',
    })
  }
  refuseFolder(folder, sets, flags)
  const list = async (): Promise<DataFile[]> =>
    (await Promise.all(sets.map(({ paths, split }) => filesOf(paths, flags.withSplit(split))))).flat()
  const [all, options] = [await list(), readerOptions(flags)]
  const nested = sets.find(({ first }) => isSquad(first))
  if (nested) throw otherFormat((await filesOf(nested.paths, flags.withSplit(nested.split)))[0]!, inSquad)
  const twice = all.length > new Set(all.map(({ name }) => name)).size
  if (twice) throw new UsageError('--keep writes each file once, but the paths name one twice.')
  const targets = belowCommonFolder(all)
  const files: Keeping['files'] = []
  for (const [i, file] of all.entries())
    files.push({ file, target: targets[i]!, isGzip: await isGzipOfLines(file, options, all.length === 1) })
  return { folder, files, options, list }
}

function refuseFolder(folder: string, sets: DataSet[], flags: Flags): void {
  const refusal = (problem: string, fix: string): InputError =>
    new InputError(problem, { location: { file: folder }, fix })
  if (existsSync(folder) && (!statSync(folder).isDirectory() || readdirSync(folder).length > 0))
    throw refusal('It exists, and --keep overwrites nothing.', 'Name a new or an empty folder.')
  if (sets.some(({ paths }) => paths.some((path) => wouldRead(path, join(folder, 'a.jsonl')))))
    throw refusal('It is inside the data, which would then hold every row twice.', 'Name a folder beside the data.')
  if (flags.has('faults') && isWithin(toPath(flags.get('faults')!), folder))
    throw refusal('The file of --faults would be taken for data there.', 'Put it beside this folder.')
}

/** So that files of one name in several folders stay apart. */
function belowCommonFolder(files: DataFile[]): string[] {
  const paths = files.map(({ name, isRemote }) => (isRemote ? name : resolve(name)).split(/[\\/]+/).filter(Boolean))
  let depth = 0
  while (paths.every((steps) => depth < steps.length - 1 && steps[depth] === paths[0]![depth])) depth++
  return paths.map((steps) => steps.slice(depth).join('/'))
}

/** Throws unless each row has lines of its own, in a file that is plain or gzip. */
async function isGzipOfLines(file: DataFile, options: DatasetOptions, isAlone: boolean): Promise<boolean> {
  const handle = await open(await file.fetch(undefined))
  const compression = await compressionOf(file, handle).finally(() => handle.close())
  for await (const [first] of readFile(file, { ...options, isAlone }, createContext(), () => {})) {
    const hasLines = first!.location.row === undefined
    if (!hasLines || compression === 'zstd') throw otherFormat(file, hasLines ? byLine : byRow(file, options))
    break
  }
  return compression === 'gzip'
}

const byLine = [
  'import zstandard',
  'bad = {fault.get("line") for fault in errors}',
  'with zstandard.open(path, "rt", encoding="utf-8", newline="") as lines:',
  '    kept = [line for number, line in enumerate(lines, 1) if number not in bad]',
]

const inSquad = [
  'bad = {fault.get("row") for fault in errors}',
  'articles = json.load(open(path, encoding="utf-8"))["data"]',
  'asked = [dict(qa, context=part["context"]) for each in articles for part in each["paragraphs"] for qa in part["qas"]]',
  'kept = [qa for row, qa in enumerate(asked) if row not in bad]',
]

function byRow({ name }: DataFile, { format = formatByName(name), field }: DatasetOptions): string[] {
  const builder = format === 'parquet' || format === 'arrow' ? format : 'json'
  return [
    'from datasets import load_dataset',
    'bad = {fault.get("row") for fault in errors}',
    `data = load_dataset("${builder}", data_files=path, split="train"${field ? `, field=${JSON.stringify(field)}` : ''})`,
    'kept = data.filter(lambda _, row: row not in bad, with_indices=True)',
  ]
}

function otherFormat({ name }: DataFile, filter: string[]): InputError {
  const python = [
    'import json',
    `path = ${JSON.stringify(name)}`,
    'faults = map(json.loads, open("faults.jsonl", encoding="utf-8"))',
    'errors = [fault for fault in faults if fault["severity"] == "error" and fault.get("file") == path]',
    ...filter,
  ]
  return new InputError('--keep writes JSON Lines, CSV and text, plain or gzip, and this file is none of those.', {
    location: { file: name },
    fix: 'Give --faults faults.jsonl in its place, filter each file in Python, and check the result:',
    more: python.map((line) => `    ${line}`),
  })
}

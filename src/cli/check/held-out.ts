import { realpath } from 'node:fs/promises'
import { shards } from '../../batches/shards.js'
import { InputError } from '../../core/errors.js'
import type { Handle } from '../../core/handle.js'
import { conversations } from '../../data/conversations/index.js'
import { dataset } from '../../data/dataset.js'
import { questions } from '../../data/questions.js'
import { isSquad } from '../../data/squad.js'
import { Flags } from '../arguments.js'
import { Code } from '../code.js'
import { filesOf, identify, type DataSet } from '../identify.js'
import { sourceOf, titleOf } from '../suites/shared.js'

/** The sets of `--held-out`. Each is recognised by itself, as the flags for columns and splits describe the data. */
export async function namedHeldOut(set: DataSet, flags: Flags): Promise<Record<string, Handle<unknown>> | undefined> {
  const own = new Flags({})
  const named = await identify(flags.all('heldOut'), own)
  if (named.length === 0) return undefined
  const data = await realFilesOf(set, flags)
  for (const other of named) await refuseSameFile(data, other, own)
  return Object.fromEntries(named.map((other) => [titleOf(other), open(other)]))
}

/** For a preset. `check` writes no test, so the option has a value and no text. */
export async function heldOutOption(set: DataSet, flags: Flags): Promise<Code | undefined> {
  const sets = await namedHeldOut(set, flags)
  return sets && new Code('heldOut', sets)
}

function open(set: DataSet): Handle<unknown> {
  if (set.kind === 'shards') return shards(sourceOf(set))
  const reader = set.kind === 'chat' ? conversations : isSquad(set.first) ? questions : dataset
  return reader(sourceOf(set))
}

async function realFilesOf({ kind, paths }: DataSet, flags: Flags): Promise<Map<string, string>> {
  const files = kind === 'shards' ? [] : await filesOf(paths, flags)
  const real = await Promise.all(files.map(async ({ name, isRemote }) => (isRemote ? name : realpath(name))))
  return new Map(real.map((path, i) => [path, files[i]!.name]))
}

/** As when `data/*.jsonl` takes in the test set too. Every row of it would be called a leak. */
async function refuseSameFile(data: Map<string, string>, other: DataSet, flags: Flags): Promise<void> {
  const file = [...(await realFilesOf(other, flags))].find(([path]) => data.has(path))?.[1]
  if (file === undefined) return
  throw new InputError('This file is held out, and is also among the paths to check.', {
    location: { file },
    fix: 'Name only the files that are trained on. If your trainer reads this one too, that is the leak.',
  })
}

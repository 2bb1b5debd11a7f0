import type { RunContext } from '../core/context.js'
import { InputError } from '../core/errors.js'
import { is, type Rules } from '../core/options.js'
import { listSome, quote } from '../core/quote.js'

export interface SplitOptions {
  /** Which split to read, such as `train`. Required for a folder that holds several. */
  split?: string
  /** Which subset to read, by the name of its folder. Required where several have splits. */
  subset?: string
}

export const SPLIT_RULES: Rules<SplitOptions> = { split: is.string, subset: is.string }

/** A file, by its path inside a source, and where it belongs. */
export interface Member {
  path: string
  split: string | undefined
  subset: string
}

const WORDS = 'train|training|validation|valid|val|dev|test|testing|eval|evaluation'
const SPLIT_FOLDER = new RegExp(`^(?:split=(.+)|(${WORDS}))$`, 'i')
const SPLIT_WORD = new RegExp(`(?<![a-z])(${WORDS})(?![a-z])`, 'gi')
const SHARD = /^(\w+)-\d{5}-of-\d{5}[.-]/
const NO_SPLIT_SHARD = /^(data|part|shard|chunk)$/i

function wordsIn(name: string): string[] {
  return name.toLowerCase().match(SPLIT_WORD) ?? []
}

function splitWordIn(name: string): string | undefined {
  return wordsIn(name).at(-1)
}

export function subsetOf(folders: string[]): string {
  return folders.filter((name) => name !== 'data').join('/') || 'default'
}

/** Places files by their names: `main/test/0.parquet`, `data/train_sft-00000-of-00002.parquet`, `dev.jsonl`. */
export function placeByName(paths: string[]): Member[] {
  const shardOf = (path: string): string | undefined => SHARD.exec(path.slice(path.lastIndexOf('/') + 1))?.[1]
  // Beside `train-00000-of-00001`, a shard of any other name is a split too.
  const shardsAreSplits = paths.some((path) => splitWordIn(shardOf(path) ?? ''))
  return paths.map((path) => {
    const folders = path.split('/')
    const name = folders.pop()!
    const inFolder = (at: number, split: string | undefined): Member => ({
      path,
      split,
      subset: subsetOf(folders.slice(0, at)),
    })

    const exact = folders.findLastIndex((folder) => SPLIT_FOLDER.test(folder))
    if (exact !== -1) return inFolder(exact, SPLIT_FOLDER.exec(folders[exact]!)![1] ?? folders[exact]!.toLowerCase())
    const shard = shardOf(path)
    const isSplit = shard && !NO_SPLIT_SHARD.test(shard) && (shardsAreSplits || folders.at(-1) === 'data')
    const named = isSplit ? shard : splitWordIn(name)
    const loose = named ? -1 : folders.findLastIndex((folder) => splitWordIn(folder))
    return loose === -1 ? inFolder(folders.length, named) : inFolder(loose, splitWordIn(folders[loose]!))
  })
}

/**
 * The members that the options ask for. A `folder` with several splits or subsets is never mixed unasked, whereas the
 * files of a glob are taken as `given`.
 */
export function choose(
  members: Member[],
  { split, subset }: SplitOptions,
  kind: 'folder' | 'given',
  source: string,
  { notes }: RunContext,
): string[] {
  const refuse = (problem: string, fix: string): InputError =>
    new InputError(problem, { location: { file: source }, fix })
  const missing = (option: string, name: string, names: string[]): InputError =>
    refuse(
      `It has no ${option} ${quote(name)}.`,
      names.length > 0
        ? `Name one of ${listSome(names, 20)}.`
        : `No name in it marks a ${option}: leave the option out.`,
    )
  const askFor = (option: string, names: string[]): void => {
    if (kind === 'given' || names.length < 2) return
    throw refuse(
      `It holds several ${option}s: ${listSome(names, 20)}.`,
      `Name one, as in { ${option}: '${names[0]}' }. To read files together, give a pattern or a list.`,
    )
  }

  let kept = members
  const torn = members.find(isTorn)
  const refuseTorn = (): void => {
    if (torn)
      throw refuse(
        `The path ${torn.path} names two splits.`,
        'Name the files with a pattern or a list, and leave split out.',
      )
  }
  if (subset !== undefined) {
    kept = members.filter((member) => `${member.subset}/`.startsWith(`${subset}/`))
    if (kept.length === 0) throw missing('subset', subset, namesOf(members, 'subset'))
  }
  const placed = kept.filter((member) => member.split !== undefined)
  // A collection in which a few names happen to hold such a word is not laid out in splits.
  const inSplits = split !== undefined || placed.length * 2 >= kept.length
  if (split !== undefined || (inSplits && kind === 'folder')) refuseTorn()
  if (inSplits && subset === undefined) askFor('subset', namesOf(placed, 'subset'))
  if (split === undefined) {
    const splits = namesOf(placed, 'split')
    if (inSplits) askFor('split', splits)
    else if (kind === 'folder' && splits.length > 1)
      notes.add(`${source} is taken as one set, with its files named ${listSome(splits)}.`)
    return kept.map(({ path }) => path)
  }
  const chosen = placed.filter((member) => member.split === split)
  if (chosen.length === 0) throw missing('split', split, namesOf(placed, 'split'))
  const unplaced = kept.filter((member) => member.split === undefined).map(({ path }) => path)
  if (unplaced.length > 0) notes.add(`${source}: in no split, and so not read: ${listSome(unplaced, 4)}.`)
  return chosen.map(({ path }) => path)
}

/** `train_without_test.jsonl`, or `dev/train.jsonl`. */
function isTorn({ path, split }: Member): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1).toLowerCase()
  const words = new Set(wordsIn(name))
  return words.size > 1 || (words.has(name.split('.')[0]!) && !words.has(split!.toLowerCase()))
}

function namesOf(members: Member[], key: 'split' | 'subset'): string[] {
  return [...new Set(members.map((member) => member[key]!))].sort()
}

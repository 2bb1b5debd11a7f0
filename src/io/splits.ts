import type { RunContext } from '../core/context.js'
import { InputError } from '../core/errors.js'
import { is, type Rules } from '../core/options.js'
import { listSome, quote } from '../core/quote.js'
import { formatByName } from './detect.js'
import { isOfOtherSplit, namesTwoSplits, loadedAs, type Member } from './split-names.js'

export interface SplitOptions {
  /** Which split to read, such as `train`. Required for a folder that holds several. */
  split?: string
  /** Which subset to read: a configuration of the card, or else a folder. Required where there is no default. */
  subset?: string
}

export const SPLIT_RULES: Rules<SplitOptions> = { split: is.string, subset: is.string }

/** The one of `names` that an option asks for, or else the only one. */
export function pickName(source: string, option: string, asked: string | undefined, names: string[]): string {
  if (asked === undefined) askFor(source, option, names)
  else if (!names.includes(asked)) throw missing(source, option, asked, names)
  return asked ?? names[0]!
}

function missing(source: string, option: string, name: string, names: string[]): InputError {
  const fix =
    names.length > 0 ? `Name one of ${listSome(names, 20)}.` : `No name in it marks a ${option}: leave the option out.`
  return new InputError(`It has no ${option} ${quote(name)}.`, { location: { file: source }, fix })
}

function askFor(source: string, option: string, names: string[]): void {
  if (names.length < 2) return
  throw new InputError(`It holds several ${option}s: ${listSome(names, 20)}.`, {
    location: { file: source },
    fix: `Name one, as in { ${option}: '${names[0]}' }. To read files together, give a pattern or a list.`,
    options: [option],
    choices: names,
  })
}

function askForPattern(source: string, problem: string): InputError {
  const fix = 'Name the files with a pattern or a list, and leave split out.'
  return new InputError(problem, { location: { file: source }, fix })
}

/**
 * The members that the options ask for. A folder with several splits or subsets is never mixed unasked, whereas the
 * files of a glob are taken as `given`. The splits of a `saved` folder are stated, and those of any other are named.
 */
export function chooseFiles(
  members: Member[],
  { split, subset }: SplitOptions,
  kind: 'folder' | 'saved' | 'given',
  source: string,
  { notes }: RunContext,
): string[] {
  let kept = members
  if (subset !== undefined) {
    kept = members.filter((member) => `${member.subset}/`.startsWith(`${subset}/`))
    if (kept.length === 0) throw missing(source, 'subset', subset, namesOf(members, 'subset'))
  }
  const placed = kept.filter((member) => member.split !== undefined)
  const splits = namesOf(placed, 'split')
  // A collection in which a few names happen to hold such a word is not laid out in splits.
  const isInSplits = kind !== 'given' && (split !== undefined || placed.length * 2 >= kept.length)
  const ambiguous = (isInSplits || split !== undefined) && members.find(namesTwoSplits)
  if (ambiguous) throw askForPattern(source, `The path ${ambiguous.path} names two splits.`)
  if (isInSplits && subset === undefined) askFor(source, 'subset', namesOf(placed, 'subset'))
  const paths = kept.map(({ path }) => path)
  if (split === undefined) {
    if (isInSplits) askFor(source, 'split', splits)
    else if (kind !== 'given' && splits.length > 1)
      notes.add(`${source} is taken as one set, with its files named ${listSome(splits)}.`)
    return paths
  }

  if (split === 'train' && placed.length === 0) return paths
  const named = placed.filter((member) => member.split === split || member.word === split).map(({ path }) => path)
  const chosen = kind === 'folder' ? asLoaded(named, split, kept, subset, source) : named
  if (chosen.length === 0) throw missing(source, 'split', split, splits)
  const taken = new Set(chosen)
  const unplaced = kept
    .filter((member) => member.split === undefined && !taken.has(member.path))
    .map(({ path }) => path)
  if (unplaced.length > 0) notes.add(`${source}: in no split, and so not read: ${listSome(unplaced, 4)}.`)
  return chosen
}

/** What `load_dataset` reads, where it knows the split. That must not go against what the names say. */
function asLoaded(
  named: string[],
  split: string,
  members: Member[],
  subset: string | undefined,
  source: string,
): string[] {
  // A subset's folder is its `data_dir`, whose own name does not count.
  const top = subset?.split('/').at(-1)
  function inside({ path }: Member): string {
    const steps = path.split('/')
    return steps.slice(steps.indexOf(top!) + 1).join('/')
  }
  const data = members.filter(({ path }) => formatByName(path))
  const wanted = new Set(loadedAs(split, data.map(inside)))
  const loaded = data.filter((member) => wanted.has(inside(member)))
  if (loaded.length === 0) return named

  const misplaced = loaded.find((member) => isOfOtherSplit(member, split))
  if (misplaced) throw askForPattern(source, `load_dataset takes ${misplaced.path} into the split ${split}.`)
  const paths = new Set(loaded.map(({ path }) => path))
  const left = named.filter((path) => formatByName(path) && !paths.has(path))
  if (left.length > 0)
    throw askForPattern(
      source,
      `load_dataset leaves ${listSome(left, 4)} out of the split ${split}, and reads ${listSome([...paths], 4)}.`,
    )
  return [...new Set([...paths, ...named])].sort()
}

function namesOf(members: Member[], key: 'split' | 'subset'): string[] {
  return [...new Set(members.map((member) => member[key]!))].sort()
}

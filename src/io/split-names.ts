// Which split a file belongs to, by its path.

/** A file, by its path inside a source, and where it belongs. */
export interface Member {
  path: string
  split: string | undefined
  subset: string
  /** Where its name has a word that stands for the split, such as `dev`. */
  word?: string
}

/** As in datasets. */
const WORDS_OF_SPLIT = new Map([
  ['train', 'train|training'],
  ['validation', 'validation|valid|val|dev'],
  ['test', 'test|testing|eval|evaluation'],
])
const WORDS = [...WORDS_OF_SPLIT.values()].join('|')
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

function splitOf(word: string): string {
  return [...WORDS_OF_SPLIT].find(([, words]) => words.split('|').includes(word))![0]
}

/** Whether its name marks it for another split than this one. */
export function isOfOtherSplit(member: Member, split: string): boolean {
  const word = splitWordIn(member.split ?? '')
  return member.split !== split && word !== undefined && splitOf(word) !== split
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
    const named = (at: number, split: string): Member => ({ path, split, subset: subsetOf(folders.slice(0, at)) })
    const worded = (at: number, word: string): Member => ({ ...named(at, splitOf(word)), word })

    const exact = folders.findLastIndex((folder) => SPLIT_FOLDER.test(folder))
    const stated = SPLIT_FOLDER.exec(folders[exact] ?? '')?.[1]
    if (exact !== -1) return stated ? named(exact, stated) : worded(exact, folders[exact]!.toLowerCase())
    const shard = shardOf(path)
    if (shard && !NO_SPLIT_SHARD.test(shard) && (shardsAreSplits || folders.at(-1) === 'data'))
      return named(folders.length, shard)
    const inName = splitWordIn(name)
    if (inName) return worded(folders.length, inName)
    const loose = folders.findLastIndex((folder) => splitWordIn(folder))
    return loose === -1
      ? { path, split: undefined, subset: subsetOf(folders) }
      : worded(loose, splitWordIn(folders[loose]!)!)
  })
}

/** `train_without_test.jsonl`, or `dev/train.jsonl`. */
export function namesTwoSplits({ path, split, word = split }: Member): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1).toLowerCase()
  const words = new Set(wordsIn(name))
  return words.size > 1 || (words.has(name.split('.')[0]!) && !words.has(word!.toLowerCase()))
}

/**
 * The files that `load_dataset` takes for a split of a folder without a card. The first of its rules that places any
 * file decides for all: shards in `data`, words in the names of folders, and words in the names of files.
 */
export function loadedAs(split: string, paths: readonly string[]): string[] {
  const shardOf = (path: string): string | undefined => /^data\/([^/]+)-\d{5}-of-\d{5}[^/]*\.[^/]*$/.exec(path)?.[1]
  if (paths.some(shardOf)) return paths.filter((path) => shardOf(path) === split)
  const inFolder = (words: string): RegExp => new RegExp(`(^|[-._ \\d/])(${words})([-._ \\d][^/]*)?/`)
  const inName = (words: string): RegExp => new RegExp(`(^|[-._ \\d/])(${words})[-._ \\d][^/]*$`)
  const rule = [inFolder, inName].find((each) => filtered(paths, each(WORDS)).length > 0)
  const words = WORDS_OF_SPLIT.get(split)
  return rule && words ? filtered(paths, rule(words)) : []
}

function filtered(paths: readonly string[], pattern: RegExp): string[] {
  return paths.filter((path) => pattern.test(path))
}

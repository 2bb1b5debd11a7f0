import picomatch from 'picomatch'
import type { RunContext } from '../core/context.js'
import { InputError } from '../core/errors.js'
import { listSome } from '../core/quote.js'
import type { Card } from './card.js'
import { formatByName } from './detect.js'
import { FILE_FAULTS } from './file-faults.js'
import { findMissingShards } from './series.js'
import { placeByName } from './split-names.js'
import { chooseFiles, pickName, type SplitOptions } from './splits.js'

/** Those of a folder's `paths` that its card names for the options, in the card's order. */
export function filesOfCard(
  { file, configurations }: Card,
  paths: string[],
  { split, subset }: SplitOptions,
  source: string,
  context: RunContext,
): string[] {
  const defaults = configurations.filter(({ isDefault }) => isDefault)
  const names = (subset === undefined && defaults.length > 0 ? defaults : configurations).map(({ name }) => name)
  const wanted = pickName(source, 'subset', subset, names)
  const { folder, patterns } = configurations.findLast(({ name }) => name === wanted)!
  if (subset === undefined && configurations.length > 1)
    context.notes.add(
      `${source}: of the ${configurations.length} subsets in its card, only the default, ${wanted}, was read.`,
    )

  const refuse = (what: string): InputError =>
    new InputError(`It names ${what}, where there is no data file.`, {
      location: { file },
      fix: 'Download the rest, correct the card, or name the files with a pattern.',
    })
  if (!patterns) {
    const below = paths.filter((path) => path.startsWith(folder)).map((path) => path.slice(folder.length))
    if (below.length === 0) throw refuse(folder)
    // The configuration is the subset, so no folder inside it is another.
    const members = placeByName(below).map((member) => ({ ...member, subset: wanted }))
    const files = chooseFiles(members, { split }, 'folder', source, context).map((path) => folder + path)
    findMissingShards(files, source, context)
    return files
  }

  const listed = patterns.get(pickName(source, 'split', split, [...patterns.keys()]))!
  const found = listed.map((pattern) => paths.filter(matcherOf(pattern)))
  if (found.flat().length === 0) throw refuse(listSome(listed, 4))
  for (const [i, pattern] of listed.entries()) {
    if (found[i]!.length === 0)
      context.faults.addFile(FILE_FAULTS.unmatched, { location: { file: `${source}/${pattern}` } })
    findMissingShards(found[i]!, source, context, matcherOf(pattern))
  }
  // Beside other subsets, which may be thousands, most files are meant to be left out.
  if (configurations.length === 1) {
    const all = [...patterns.values()].flat().map(matcherOf)
    const unlisted = paths.filter((path) => formatByName(path) && !all.some((matches) => matches(path)))
    if (unlisted.length > 0) context.notes.add(`${source}: not in its card, and so not read: ${listSome(unlisted, 4)}.`)
  }
  return found.flat()
}

/** Only `*`, `?` and `[…]` are special in a card's pattern. */
function matcherOf(pattern: string): (path: string) => boolean {
  const matches = picomatch(pattern.replace(/[(){}|]/g, '\\$&'), { posix: true, nonegate: true })
  return (path) => matches(path)
}

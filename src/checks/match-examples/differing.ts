import { firstMismatch } from '../../tokenizers/show.js'
import { differencesOf } from '../foreign-tokens/differences.js'
import type { UnpaddedDocument } from './examples.js'

/** The work grows with the product of the lengths. Past this, all between the first and the last difference counts. */
const MOST_CELLS = 2 ** 22

/** The tokens of a document that the other lacks or masks otherwise. Where it has only too few, the one at the gap. */
export function differingPositions(got: UnpaddedDocument, wanted: UnpaddedDocument): number[] {
  const hasMasks = got.trained !== undefined && wanted.trained !== undefined
  const [own, theirs] = [got, wanted].map(({ ids, trained }) =>
    ids.map((id, i) => 2 * id + Number(hasMasks && i > 0 && trained![i])),
  ) as [number[], number[]]
  if (got.ids.length === wanted.ids.length && got.ids.every((id, i) => id === wanted.ids[i]))
    return own.flatMap((token, i) => (token === theirs[i] ? [] : i))

  const gap = firstMismatch(own, theirs)!
  while (own.length > gap && theirs.length > gap && own.at(-1) === theirs.at(-1))
    [own, theirs].forEach((each) => each.pop())
  const isTooLong = (own.length - gap) * (theirs.length - gap) > MOST_CELLS
  const spans = isTooLong ? [{ from: gap, to: own.length }] : differencesOf(own, theirs)
  const positions = spans.flatMap(({ from, to }) => Array.from({ length: to - from }, (_, i) => from + i))
  return [Math.min(gap, got.ids.length - 1), ...positions]
}

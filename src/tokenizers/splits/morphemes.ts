import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { either, is, rule } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { isIterable, isRecord } from '../../core/values.js'
import { openSource, type Source } from '../../io/source.js'

/** Words in segments: files of them, such as MorphScore's CSV, a `dataset`, or lists such as `[['un', 'kind']]`. */
export type Morphemes = Source<readonly string[] | object>

export const MORPHEMES_RULE = either(
  is.path,
  rule('rows, such as lists of segments', (value) => isIterable(value) || typeof value === 'function'),
)

export interface SegmentedWord extends Entry<string> {
  /** Where each morpheme after the first starts. */
  boundaries: number[]
}

/** The column of the word, and those of its parts, in MorphScore's first and second version. */
const LAYOUTS = [
  ['full_word', 'pt1', 'rest'],
  ['wordform', 'preceding_part', 'stem', 'following_part'],
] as const

export function morphemesOf(caller: string, morphemes: Morphemes): Feed<unknown> {
  return openSource(`${caller}, in morphemes`, morphemes, {})
}

/** A word of one morpheme has no boundary to agree with, and is left out. */
export async function readMorphemes(feed: Feed<unknown>, context: RunContext): Promise<SegmentedWord[]> {
  const words: SegmentedWord[] = []
  for await (const chunk of readForCheck(feed, 'word', context)) {
    for (const entry of chunk) {
      const segments = segmentsOf(entry).filter(Boolean)
      let length = 0
      const boundaries = segments.slice(0, -1).map((segment) => (length += segment.length))
      if (boundaries.length > 0) words.push({ value: segments.join(''), location: entry.location, boundaries })
    }
  }
  if (words.length > 0) return words
  throw new InputError(`There is nothing to check: no word of ${feed.description} has two morphemes.`, {
    fix: 'In plain text, write one word a line, with spaces between its morphemes.',
  })
}

/** `un kind`, `un + kind`, or either after `unkind`. */
function segmentsInLine(line: string): string[] {
  const [first = '', ...rest] = line.split(/\s+/).filter((part) => part !== '' && part !== '+')
  return rest.length > 1 && first === rest.join('') ? rest : [first, ...rest]
}

function segmentsOf({ value: row, location }: Entry<unknown>): string[] {
  const layout = isRecord(row) && LAYOUTS.find((columns) => columns.every((column) => column in row))
  const [word, ...parts] = layout ? layout.map((column) => row[column] ?? '') : []
  const given = layout ? parts : isRecord(row) ? (row.segments ?? row.text) : row
  const segments: unknown = typeof given === 'string' ? segmentsInLine(given) : given
  if (!Array.isArray(segments) || !is.strings.accepts(segments)) {
    throw new InputError('This row of morphemes is no list of segments.', {
      location,
      fix: `Give a list of strings, alone or as segments, or MorphScore's columns: ${LAYOUTS.map((columns) => columns.join(', ')).join('; or ')}.`,
    })
  }
  if (!layout || segments.join('') === word) return segments as string[]
  throw new InputError('The morphemes of this row do not spell its word.', {
    location,
    evidence: `${quote(segments.filter(Boolean).join(' + '))} for ${quote(String(word as string))}`,
    fix: 'Mend the row, or leave such rows out with dataset(path).filter(...).',
  })
}

import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'
import type { Grouping } from '../../core/report.js'
import { Groups } from '../../sources/groups.js'
import { encodeAll } from '../encode.js'
import { partsOf, type LoadedTokenizer } from '../tokenizer.js'
import { Changes } from './changes.js'
import { codePoints, editDistance } from './edit-distance.js'
import { IdCounts, renyiEfficiency } from './id-counts.js'
import { Sizes, type CostlyDocument, type FileTotals } from './sizes.js'
import { Units, type Sums } from './units.js'
import { Unknowns, type UnknownSummary } from './unknowns.js'

/** All that one pass of a tokenizer over a corpus finds out. Its size does not grow with the corpus. */
export interface Statistics extends Sums {
  fewestTokens: number
  mostTokens: number
  observedVocabulary: number
  renyiEfficiency: number
  byFile: Map<string, FileTotals>
  /** Those with the most tokens beyond one for each word. */
  costliest: CostlyDocument[]
  changes: Changes
  /** False if documents changed and the pass was not asked for edit distances, which are slow. */
  hasEdits: boolean
  unknowns: UnknownSummary
  units: Units
  groups: Grouping | undefined
  notes: string[]
}

export async function runPass(
  tokenizer: LoadedTokenizer,
  feed: Feed<string>,
  withEdits: boolean,
  outer: RunContext,
): Promise<Statistics> {
  const context = { ...outer, notes: new Set<string>() }
  const { signal } = context
  const { unk } = tokenizer.special
  const unknownText = unk === undefined ? undefined : tokenizer.idToToken(unk)
  const specialIds = [...(partsOf(tokenizer).engine.vocabulary?.specialIds ?? []), ...Object.values(tokenizer.special)]
  const changes = new Changes({
    unknown: unknownText,
    special: specialIds.flatMap((id) => tokenizer.idToToken(id) || []),
  })
  const unknowns = new Unknowns(tokenizer, unknownText)
  const counts = new IdCounts()
  const sizes = new Sizes()
  const units = new Units()
  const groups = new Groups(context.groupBy, 'documents')

  for await (const group of encodeAll(tokenizer, readForCheck(feed, 'document', context), {
    roundTrip: true,
    signal,
  })) {
    for (const [i, document] of group.documents.entries()) {
      const ids = group.ids[i]!
      const { words, characters, bytes } = sizes.add(document, ids.length)
      const unknownTokens = counts.add(ids, unk)
      if (unknownTokens > 0) unknowns.add(document)
      const decoded = group.changed.get(i)
      if (decoded !== undefined) changes.add(document, decoded, unknownTokens)
      const { byteEdits, characterEdits } =
        withEdits && decoded !== undefined ? await editsBetween(document.value, decoded, signal) : NO_EDITS
      const exact = decoded === undefined ? 1 : 0
      const name = groups.add(document)
      if (name !== undefined) {
        const figures = { changed: 1 - exact, words, characters, tokens: ids.length, unknown: unknownTokens }
        for (const [what, amount] of Object.entries(figures)) groups.count(name, what, amount)
      }
      units.add({
        documents: 1,
        exact,
        tokens: ids.length,
        unknownTokens,
        words,
        characters,
        bytes,
        byteEdits,
        characterEdits,
      })
    }
  }

  const totals = units.total()
  const { byFile, costliest, fewestTokens, mostTokens } = sizes
  if (totals.words === 0) {
    throw new InputError(
      `There is nothing to check: ${feed.description} has ${plural(totals.documents, 'document')}, but not one word.`,
      {
        fix: 'Check that the text column, and any column of word counts, is the right one.',
      },
    )
  }
  const used = counts.values()
  return {
    ...totals,
    fewestTokens,
    mostTokens,
    units,
    groups: groups.finish(),
    byFile,
    costliest,
    observedVocabulary: used.length,
    renyiEfficiency: renyiEfficiency(used),
    changes,
    hasEdits: withEdits || changes.count === 0,
    unknowns: await unknowns.summarize(signal),
    notes: [...context.notes],
  }
}

const NO_EDITS = { byteEdits: 0, characterEdits: 0 }

async function editsBetween(text: string, decoded: string, signal: AbortSignal | undefined): Promise<typeof NO_EDITS> {
  const [before, after] = [Buffer.from(text), Buffer.from(decoded)]
  const byteEdits = await editDistance(before, after, signal)
  const ascii = before.length === text.length && after.length === decoded.length
  return {
    byteEdits,
    characterEdits: ascii ? byteEdits : await editDistance(codePoints(text), codePoints(decoded), signal),
  }
}

import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { readForCheck, type Entry, type Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { MAX_CASES } from '../../core/report.js'
import { countText } from '../../core/text.js'
import { encodeAll } from '../encode.js'
import { partsOf, type LoadedTokenizer } from '../tokenizer.js'
import { Changes } from './changes.js'
import { codePoints, editDistance } from './edit-distance.js'
import { IdCounts, renyiEfficiency } from './id-counts.js'
import { Unknowns, type UnknownSummary } from './unknowns.js'

export interface Totals {
  documents: number
  words: number
  tokens: number
}

export interface CostlyDocument extends Omit<Totals, 'documents'> {
  location: Location
  excerpt: string
}

/** All that one pass of a tokenizer over a corpus finds out. Its size does not grow with the corpus. */
export interface Statistics extends Totals {
  characters: number
  bytes: number
  fewestTokens: number
  mostTokens: number
  observedVocabulary: number
  renyiEfficiency: number
  byFile: Map<string, Totals>
  /** Those with the most tokens beyond one for each word. */
  costliest: CostlyDocument[]
  changes: Changes
  /** Undefined if documents changed and the pass was not asked for edit distances, which are slow. */
  edits: { bytes: number; characters: number } | undefined
  unknownTokens: number
  unknowns: UnknownSummary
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
  const edits = { bytes: 0, characters: 0 }

  for await (const group of encodeAll(tokenizer, readForCheck(feed, 'document', context), {
    roundTrip: true,
    signal,
  })) {
    for (const [i, document] of group.documents.entries()) {
      const ids = group.ids[i]!
      sizes.add(document, ids.length)
      const unknownTokens = counts.add(ids, unk)
      if (unknownTokens > 0) unknowns.add(document, unknownTokens)
      const decoded = group.changed.get(i)
      if (decoded === undefined) continue
      changes.add(document, decoded, unknownTokens)
      if (withEdits) await addEdits(edits, document.value, decoded, signal)
    }
  }

  const { totals, byFile, costliest } = sizes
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
    byFile,
    costliest,
    observedVocabulary: used.length,
    renyiEfficiency: renyiEfficiency(used),
    changes,
    edits: withEdits || changes.count === 0 ? edits : undefined,
    unknownTokens: unknowns.tokens,
    unknowns: await unknowns.summarize(signal),
    notes: [...context.notes],
  }
}

async function addEdits(
  edits: NonNullable<Statistics['edits']>,
  text: string,
  decoded: string,
  signal: AbortSignal | undefined,
): Promise<void> {
  const [before, after] = [Buffer.from(text), Buffer.from(decoded)]
  const bytes = await editDistance(before, after, signal)
  const ascii = before.length === text.length && after.length === decoded.length
  edits.bytes += bytes
  edits.characters += ascii ? bytes : await editDistance(codePoints(text), codePoints(decoded), signal)
}

class Sizes {
  readonly totals = {
    documents: 0,
    words: 0,
    tokens: 0,
    characters: 0,
    bytes: 0,
    fewestTokens: Infinity,
    mostTokens: 0,
  }
  readonly byFile = new Map<string, Totals>()
  readonly costliest: CostlyDocument[] = []

  add({ value: text, location, words: declared }: Entry<string>, tokens: number): void {
    const { totals, byFile, costliest } = this
    const counted = countText(text)
    const words = declared ?? counted.words
    totals.documents++
    totals.words += words
    totals.tokens += tokens
    totals.characters += counted.characters
    totals.bytes += counted.bytes
    totals.fewestTokens = Math.min(totals.fewestTokens, tokens)
    totals.mostTokens = Math.max(totals.mostTokens, tokens)

    if (location.file !== undefined) {
      let file = byFile.get(location.file)
      if (!file) byFile.set(location.file, (file = { documents: 0, words: 0, tokens: 0 }))
      file.documents++
      file.words += words
      file.tokens += tokens
    }

    const cheapest = costliest[MAX_CASES - 1]
    if (cheapest && tokens - words <= cheapest.tokens - cheapest.words) return
    costliest.push({ location, tokens, words, excerpt: quote(text) })
    costliest.sort((a, b) => b.tokens - b.words - (a.tokens - a.words)).splice(MAX_CASES)
  }
}

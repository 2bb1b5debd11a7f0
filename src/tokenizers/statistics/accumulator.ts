import { InputError } from '../../core/errors.js'
import { Faults, type FaultCounts } from '../../core/faults.js'
import { plural } from '../../core/numbers.js'
import type { Grouped } from '../../core/report.js'
import { countText } from '../../core/text.js'
import { Groups, type PartialGroups } from '../../data/groups.js'
import type { BulkGroup } from '../bulk.js'
import type { EngineName } from '../engines/engine.js'
import { emptySplits, mergeSplits, type Measure, type Splits } from '../splits/measures.js'
import { partsOf, type LoadedTokenizer } from '../tokenizer.js'
import { addToGroup } from './by-group.js'
import { Changes, type PartialChanges } from './changes.js'
import { IdCounts, renyiEfficiency, type PartialCounts } from './id-counts.js'
import { Sizes, type PartialSizes } from './sizes.js'
import { Units, type Sums } from './units.js'
import { Unknowns, type PartialUnknowns, type UnknownSummary } from './unknowns.js'

/** All that one pass of a tokenizer over a corpus finds out. Only the places of its faults grow with the corpus. */
export interface Statistics extends Sums, Omit<Sizes, 'add' | 'merge'> {
  observedVocabulary: number
  idCounts: PartialCounts
  renyiEfficiency: number
  changes: Changes
  /** False if documents changed and the pass was not asked for edit distances, which are slow. */
  hasEdits: boolean
  unknowns: UnknownSummary
  units: Units
  /** Of the measures that were asked for. */
  splits: Splits
  groups: Grouped | undefined
  engine: EngineName
  notes: string[]
  /** Of the reading, which matchers that share the pass report too. */
  faults: FaultCounts
}

/** What an accumulator holds, as plain data. */
export interface PartialStatistics {
  changes: PartialChanges
  unknowns: PartialUnknowns
  counts: PartialCounts
  sizes: PartialSizes
  units: Float64Array
  splits: Splits
  groups: PartialGroups
  engine: EngineName
  notes: string[]
  faults: FaultCounts
}

export type Edits = Pick<Sums, 'byteEdits' | 'characterEdits'>

const NO_EDITS: Edits = { byteEdits: 0, characterEdits: 0 }

/** Adds up encoded documents. Merging the partials of a corpus's parts, in order, equals adding its documents. */
export class Accumulator {
  /** What the reading had to say. */
  readonly notes = new Set<string>()
  readonly faults = new Faults()
  readonly splits: Splits
  /** `fast` if that encoded any part. */
  engine: EngineName = 'reference'
  private readonly changes: Changes
  private readonly unknowns: Unknowns
  private readonly counts = new IdCounts()
  private readonly sizes = new Sizes()
  private readonly units = new Units()
  private readonly groups: Groups
  private readonly unk: number | undefined

  constructor(
    tokenizer: LoadedTokenizer,
    private readonly withEdits: boolean,
    groupBy: string | undefined,
    measures: readonly Measure[],
  ) {
    this.splits = emptySplits(measures)
    this.unk = tokenizer.special.unk
    const unknown = this.unk === undefined ? undefined : tokenizer.idToToken(this.unk)
    const specialIds = [
      ...(partsOf(tokenizer).engine.vocabulary?.specialIds ?? []),
      ...Object.values(tokenizer.special),
    ]
    this.changes = new Changes({ unknown, special: specialIds.flatMap((id) => tokenizer.idToToken(id) || []) })
    this.unknowns = new Unknowns(tokenizer, unknown)
    this.groups = new Groups({ groupBy }, 'document')
  }

  get documents(): number {
    return this.units.documents
  }

  /** `edits` is by index, for the documents that changed. */
  add({ documents, lists, tokensOf, idsOf, countsOf, changed }: BulkGroup, edits: Map<number, Edits>): void {
    const { unk } = this
    const hasUnknown = lists.reduce((sum: number, ids) => sum + this.counts.add(ids, unk), 0) > 0
    for (let i = 0; i < documents.length; i++) {
      const document = documents[i]!
      // Undefined for a document that came back as it went in.
      const decoded = changed.size > 0 ? changed.get(i) : undefined
      const { characters, bytes, words: counted } = countsOf(i) ?? countText(document.value)
      const words = document.words ?? counted
      const tokens = tokensOf(i)
      const unknownTokens = hasUnknown ? occurrences(idsOf(i), unk!) : 0
      this.sizes.add(document, tokens, words)
      if (unknownTokens > 0) this.unknowns.add(document)
      const change = decoded === undefined ? undefined : this.changes.add(document, decoded, unknownTokens)
      const exact = decoded === undefined ? 1 : 0
      const { byteEdits, characterEdits } = (decoded !== undefined && edits.get(i)) || NO_EDITS
      const sums = {
        exact,
        tokens,
        unknownTokens,
        words,
        characters,
        bytes,
        byteEdits,
        characterEdits,
      }
      this.units.add(sums)
      addToGroup(this.groups, document, sums, change)
    }
  }

  partial(): PartialStatistics {
    const { fewestTokens, mostTokens, costliest, byFile } = this.sizes
    return {
      changes: [...this.changes.byCause],
      unknowns: this.unknowns.partial(),
      counts: this.counts.partial(),
      sizes: { fewestTokens, mostTokens, costliest, byFile: [...byFile] },
      units: this.units.partial(),
      splits: this.splits,
      groups: this.groups.partial(),
      engine: this.engine,
      notes: [...this.notes],
      faults: this.faults.counts(),
    }
  }

  /** Takes in the documents that follow those added so far. */
  merge(later: PartialStatistics): void {
    this.changes.merge(later.changes)
    this.unknowns.merge(later.unknowns)
    this.counts.merge(later.counts)
    this.sizes.merge(later.sizes)
    this.units.merge(later.units)
    mergeSplits(this.splits, later.splits)
    this.groups.merge(later.groups)
    if (this.engine !== 'fast') this.engine = later.engine
    for (const note of later.notes) this.notes.add(note)
    this.faults.merge(later.faults)
  }

  /** There must be at least one document. `description` says what was read. */
  async finish(description: string, signal: AbortSignal | undefined): Promise<Statistics> {
    const { units, changes } = this
    const totals = units.total()
    if (totals.words === 0) {
      throw new InputError(
        `There is nothing to check: ${description} has ${plural(totals.documents, 'document')}, but not one word.`,
        { fix: 'Check that the text column, and any column of word counts, is the right one.' },
      )
    }
    const { byFile, costliest, fewestTokens, mostTokens } = this.sizes
    const idCounts = this.counts.partial()
    const used = [...idCounts.counts]
    return {
      ...totals,
      fewestTokens,
      mostTokens,
      units,
      splits: this.splits,
      groups: this.groups.finish(),
      engine: this.engine,
      byFile,
      costliest,
      idCounts,
      observedVocabulary: used.length,
      renyiEfficiency: renyiEfficiency(used),
      changes,
      hasEdits: this.withEdits || changes.count === 0,
      unknowns: await this.unknowns.summarize(signal),
      notes: [...this.notes],
      faults: this.faults.counts(),
    }
  }
}

function occurrences(ids: ArrayLike<number>, wanted: number): number {
  let count = 0
  for (let i = 0; i < ids.length; i++) if (ids[i] === wanted) count++
  return count
}

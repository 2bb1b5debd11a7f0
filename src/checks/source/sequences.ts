// What a trainer gets, as the runs of ids that its model sees together.
import { isTrained, locate, paddingMask, readBatch, type Batch } from '../../batches/batch.js'
import type { BatchTraits } from '../../batches/batches.js'
import { documentSpans, startsWithin } from '../../batches/documents.js'
import { paddingOf, type PaddingIds } from '../../batches/padding.js'
import type { ShardSource } from '../../batches/shards.js'
import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { asRowLocation, type Location } from '../../core/location.js'
import { isRecord } from '../../core/values.js'
import { isAnyExample, sidesOf } from '../../formats/example.js'
import { fold } from '../../io/arrays/field-names.js'
import { joinValues, type Values } from '../../io/arrays/values.js'
import { FILE_FAULTS } from '../../io/file-faults.js'
import { readShard } from '../../io/shards/read.js'
import type { Side } from './parts.js'
import { markSides } from './sides.js'
import type { RowKind } from './source-rows.js'

/** A row without its padding, or one document of a row that says where its documents start. */
export interface Sequence {
  ids: ArrayLike<number>
  location: Location
  /** Its row in its batch, and where it starts there. */
  row: number
  start: number
  side?: Side
  /** Its side is told by a label, as in KTO, and it has no other side. */
  isLabelled?: boolean
  /** Of a shard whose ids are not in rows: the size of the chunks that it was cut to, or 0. */
  flat?: { window: number }
}

/** Without a place to cut it, a shard is cut after so many tokens. */
const LONGEST = 2 ** 22

export interface ReadBatch {
  /** Of pairs, all chosen sides come first. */
  sequences: Sequence[]
  /** 0 for an unbatched row. */
  rows: number
}

/** Reads the entries of one loader, in their order. */
export function batchReader(
  traits: BatchTraits,
  known: PaddingIds,
  kind: RowKind,
): (entry: Entry<unknown>) => ReadBatch {
  let previous: Batch | undefined
  return (entry) => {
    const { value } = entry
    if (isAnyExample(value)) {
      const location = asRowLocation(entry.location)
      const sides = value.skipped === undefined ? sidesOf(value) : []
      return {
        rows: 0,
        sequences: sides.map(([side, { ids }], row) => ({ ids, location, row, start: 0, side: side as Side })),
      }
    }
    const apart = sidesApart(value)
    const parts = apart?.map((fields) => readBatch(entry, { ...traits, fields })) ?? [
      (previous = readBatch(entry, traits, previous)),
    ]
    const sequences = parts.flatMap((batch) => sequencesOf(batch, known))
    const [batch] = parts as [Batch]
    markSides(sequences, batch, apart !== undefined, kind)
    const inParts = batch.field('prompt_input_ids', 'prompt_ids', 'input_ids_chosen')
    const isBatched = batch.ids.shape.length > 1 && (inParts?.shape.length ?? 2) > 1
    return { sequences, rows: isBatched ? batch.ids.rows.length * parts.length : 0 }
  }
}

/** The fields of each side, where the sides hold their prompt themselves. */
function sidesApart(value: unknown): NonNullable<BatchTraits['fields']>[] | undefined {
  if (!isRecord(value)) return undefined
  const find = (...names: string[]): string | undefined =>
    Object.keys(value).find((key) => value[key] != null && names.some((name) => fold(name) === fold(key)))
  const fields = ['chosen', 'rejected'].map((side) => ({
    ids: find(`${side}_input_ids`, `${side}_ids`),
    attentionMask: find(`${side}_attention_mask`),
  }))
  const hasPrompt = find('prompt_input_ids', 'prompt_ids') && !find('chosen_labels')
  return fields.every(({ ids }) => ids) && !hasPrompt ? fields : undefined
}

function sequencesOf(batch: Batch, known: PaddingIds): Sequence[] {
  const mask = paddingMask(batch)
  return paddingOf(batch, known).flatMap((padding, row) => {
    const values = batch.ids.rows[row]!
    const [start, end] = padding.text('with-eos')
    const labels = batch.labels?.rows[row]
    // Whatever its name says, a field may be shifted.
    const leads = (i: number): boolean => labels?.[i] === values[i + 1] && labels?.[i] !== values[i]
    const next = batch.convention === 'shifted' || leads(start) || leads(end - 2) ? labels : undefined
    const target = Array.from(batch.decoder?.labels?.rows[row] ?? []).filter((label) => label >= 0)
    const documents = startsWithin(padding.starts(), start, end)
    return documentSpans({ start, documents, end }).flatMap(([from, to]) => {
      const ids: number[] = []
      for (let i = from; i < to; i++) if (mask?.rows[row]![i] !== 0) ids.push(values[i]!)
      if (ids.length === 0) return []
      // The last label is a token that the inputs may not have.
      const last = next?.[to - 1]
      if (last !== undefined && isTrained(batch, row, to - 1) && (to === end || last !== values[to])) ids.push(last)
      return [{ ids: ids.concat(target), location: locate({ ...batch, madeOf: undefined }, row), row, start: from }]
    })
  })
}

/** Every id of every shard: by the parts that a shard states, and else cut after a token that ends a document. */
export async function* sequencesOfShards(
  source: ShardSource,
  eosId: number | undefined,
  context: RunContext,
): AsyncIterable<Sequence[]> {
  for await (const shard of source.list(context)) {
    let rest: Values | undefined
    let flat: Sequence['flat']
    let [offset, row, hasParts] = [0, 0, false]
    const take = (end: number): Sequence => {
      const ids = rest!.subarray(0, end - offset)
      const place = hasParts
        ? { location: { file: shard.name, row: row++ }, start: 0 }
        : { location: { file: shard.name }, start: offset }
      ;[rest, offset] = [rest!.subarray(end - offset), end]
      return { ids, row: 0, flat, ...place }
    }
    for await (const piece of readShard(shard, context)) {
      rest = joinValues(rest ? [rest, piece.ids] : [piece.ids])
      hasParts = piece.parts !== undefined
      flat = !hasParts || piece.chunks?.isEvident ? { window: piece.chunks?.size ?? 0 } : undefined
      const cut = hasParts || eosId === undefined ? 0 : rest.lastIndexOf(eosId) + 1
      const ends = hasParts ? piece.ends : cut > 0 ? [offset + cut] : []
      const sequences = ends.filter((end) => end >= offset && end <= offset + rest!.length).map(take)
      yield rest.length > LONGEST ? [...sequences, take(offset + rest.length)] : sequences
    }
    if (rest?.length) yield [take(offset + rest.length)]
    if (offset === 0) context.faults.addFile(FILE_FAULTS.empty, { location: { file: shard.name } })
  }
}
